"""The rules that are not one builder's own."""

from nnconform.core.operator import Rule

API = "NNRt's neural_network_runtime.h"
TYPES = "NNRt's neural_network_runtime_type.h"
PRACTICE = "no authority but NNRt's own model code"
BUILDERS = "the convention of NNRt's operator builders"
MINDIR = "MindSpore Lite's schema, ops.fbs"

MODEL_RULES = {
    "null-argument": Rule("A NULL handle, buffer or index array is refused with code 2 or 5.", API),
    "enum-range": Rule("A dtype, format, tensor type or operator outside its enum gets code 2.", API),
    "empty-shape": Rule("SetShape with no dims gets code 2.", "NNRt's neural_network_core.h"),
    "negative-dim": Rule("A dim below -1, which alone means dynamic, gets code 2.", API),
    "tensor-limits": Rule(
        "A dim of 0, over 10 dims, 4 GiB or more, no dtype, or over 200 inputs or outputs may be refused.",
        PRACTICE,
    ),
    "data-length": Rule("Data of length 0, or not of the tensor's size in bytes, gets code 2.", API),
    "dynamic-data": Rule("Data for a tensor of dynamic shape is refused with code 4 or 2.", API),
    "constant-operand": Rule(
        "A model with data for an input or output, or with no input, may be refused.", API
    ),
    "index-range": Rule("The index of a tensor that was not added gets code 2.", API),
    "operand-type": Rule("An input or output with a parameter's tensor type gets code 2.", API),
    "input-is-output": Rule("A tensor that is both input and output gets code 2.", PRACTICE),
    "repeated-call": Rule("Setting data, or the model's inputs and outputs, again may be refused.", PRACTICE),
    "incomplete-model": Rule("Finish refuses a model without an operation, or without inputs.", API),
    "finished-model": Rule("A call that would change a finished model gets code 4.", API),
    "tensor-after-finish": Rule("AddTensorToModel on a finished model gets code 4.", API),
}
"""No builder has a part in these, so they are generated for one operator only."""

EVERY_BUILDER = {
    "valid-model": Rule("Every call that builds a valid model succeeds.", API),
    "input-count": Rule("A number of inputs that the operator does not take gets code 2.", API),
    "output-count": Rule("A number of outputs that the operator does not fill gets code 2.", API),
    "parameter-type": Rule("A parameter whose tensor type is not one of this operator's gets code 2.", API),
    "dynamic-dim": Rule("A dim of an input or output may be -1.", API),
    "tensor-shapes": Rule(
        "Inputs and outputs whose shapes, dtypes or formats are not sure to fit may be refused.", TYPES
    ),
}
WITH_PARAMETERS = {
    "parameter-count": Rule("More parameters than the operator has get code 2.", API),
    "repeated-parameter": Rule("A parameter given twice is superfluous, and gets code 2.", API),
    "rank-0-parameter": Rule("A parameter of one value may have rank 0.", BUILDERS),
    "nested-parameter": Rule(
        "A parameter with the right number of values in another rank than its own may be refused.", BUILDERS
    ),
    "other-dtype": Rule(
        "Where the header names no dtype, another than the builders take may be refused.", BUILDERS
    ),
    "documented-dtype": Rule("A parameter may have the dtype that the header names.", TYPES),
    "builder-dtype": Rule("The dtype that the builder takes in place of the header's may be refused.", TYPES),
    "unusual-value": Rule("A value that the header neither promises nor rules out may be refused.", TYPES),
}
LIFE_CYCLE = {
    "build-twice": Rule("A builder that has been built refuses another Build with code 4.", BUILDERS),
    "build-after-refusal": Rule(
        "After a refused Build, a valid one may be refused; if not, the parameters that it gives count.",
        BUILDERS,
    ),
    "primitive-before-build": Rule("GetPrimitive gives nothing until a Build has succeeded.", BUILDERS),
    "primitive-after-build": Rule(
        "After a Build of a valid operation, every GetPrimitive gives one.", BUILDERS
    ),
}
SHARED_RULES = MODEL_RULES | EVERY_BUILDER | WITH_PARAMETERS | LIFE_CYCLE
