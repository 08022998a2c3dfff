from counterparts import array, counterpart, run_onnx


@counterpart("NonMaxSuppression", refuses=["boxes-shape", "scores-shape"], dtypes=False)
def non_max_suppression(case):
    inputs = [array(tensor, "int64" if index == 2 else "float32") for index, tensor in enumerate(case.inputs)]
    return run_onnx("NonMaxSuppression", *inputs)
