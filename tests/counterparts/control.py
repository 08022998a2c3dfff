import numpy as np

from counterparts import array, counterpart, only_if


@counterpart("Select", refuses=["incompatible-shapes"], dtypes=False)
def select(case):
    condition, *operands = map(array, case.inputs)
    only_if(case.output_count == 1 and case.inputs[0].data is None)
    if operands[0].shape == operands[1].shape and condition.shape == operands[0].shape[:1]:
        return [np.where(condition, *(operand.T for operand in operands)).T]
    return [np.where(condition, *operands)]
