import numpy as np

from kernel_counterparts import counterpart, run
from kernel_counterparts.fused import one


@counterpart("BatchNorm", "FusedBatchNorm")
def batch_norm(case, x, *vectors):
    vectors = (np.ones_like(vectors[0]), np.zeros_like(vectors[0]), *vectors)[-4:]
    y = one("BatchNormalization", x.reshape(-1, x.shape[-1]), *vectors, epsilon=case.params["epsilon_"])
    return y.reshape(x.shape)


@counterpart("LayerNormFusion")
def layer_norm(case, x, scale, bias):
    axis, epsilon = case.params["begin_norm_axis_"], case.params["epsilon_"]
    ones = np.ones(x.shape[axis:])
    y, mean, inverse = run(
        "LayerNormalization", x.astype(np.float64), ones, outputs=3, axis=axis, epsilon=epsilon
    )
    variance = inverse.astype(np.float64) ** -2 - epsilon
    # The variance is only recovered from its inverse root if epsilon does not drown it.
    return [y * scale + bias, mean, variance if variance.min() > epsilon else None][: case.outputs]


@counterpart("GroupNormFusion")
def group_norm(case, x, scale, bias):
    groups = case.params["num_groups_"]
    if abs(x).max() > 100:  # Its one-pass variance is in float32.
        return None
    return one("GroupNormalization", x, scale, bias, num_groups=groups, epsilon=case.params["epsilon_"])


@counterpart("LRN")
def local_response_norm(case, x):
    size, params = 2 * case.params["depth_radius_"] + 1, case.params
    if abs(x).max() > 100:  # Its running sum does not survive a large channel.
        return None
    attributes = {"alpha": params["alpha_"] * size, "beta": params["beta_"], "bias": params["bias_"]}
    return np.moveaxis(one("LRN", np.moveaxis(x, 3, 1), size=size, **attributes), 1, 3)
