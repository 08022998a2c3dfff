import numpy as np

from counterparts import array, counterpart, only_if

REFUSED = ["operand-size", "hyperparameter-size"]


def operands(case, *hyperparameters):
    """The inputs, with those at these positions as numbers and the others in the variable's shape."""
    only_if(case.output_count == 1)
    shape = case.inputs[0].shape
    return [
        array(tensor).item() if index in hyperparameters else array(tensor, "float32").reshape(shape)
        for index, tensor in enumerate(case.inputs[:9] if case.op == "AdamWeightDecay" else case.inputs)
    ]


def adam_step(m, v, beta1, beta2, epsilon, gradient):
    m, v = beta1 * m + (1 - beta1) * gradient, beta2 * v + (1 - beta2) * gradient**2
    return m / (np.sqrt(v) + (epsilon or 1e-8))


@counterpart("Adam", refuses=REFUSED, dtypes=False)
def adam(case):
    variable, m, v, power1, power2, rate, *rest = operands(case, 3, 4, 5, 6, 7, 8)
    return [variable - rate * np.sqrt(1 - power2) / (1 - power1) * adam_step(m, v, *rest)]


@counterpart("AdamWeightDecay", refuses=REFUSED, dtypes=False)
def adam_weight_decay(case):
    variable, m, v, rate, beta1, beta2, epsilon, decay, gradient = operands(case, 3, 4, 5, 6, 7)
    return [variable - rate * (adam_step(m, v, beta1, beta2, epsilon, gradient) + decay * variable)]


@counterpart("ApplyMomentum", refuses=REFUSED, dtypes=False)
def apply_momentum(case):
    variable, accumulation, rate, gradient, momentum = operands(case, 2, 4)
    return [variable - rate * (accumulation * momentum + gradient)]


@counterpart("Sgd", refuses=REFUSED, dtypes=False)
def sgd(case):
    only_if(case.inputs[5].shape == case.inputs[0].shape)
    variable, gradient, rate, accumulation, momentum, first_step = operands(case, 2, 4)
    return [variable - rate * np.where(first_step, gradient, accumulation * momentum + gradient)]


@counterpart("AssignAdd", refuses=["operand-size"])
def assign_add(case):
    variable, value = (array(tensor, case.inputs[0].dtype) for tensor in case.inputs)
    variable += value.reshape(variable.shape) if value.size == variable.size else value
    return [variable]
