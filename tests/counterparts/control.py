import numpy as np

from counterparts import array, counterpart, only_if


@counterpart("Select", refuses=["incompatible-shapes"], dtypes=False)
def select(case):
    condition, *operands = map(array, case.inputs)
    only_if(case.output_count == 1 and case.inputs[0].data is None)
    return [np.where(condition, *operands)]
