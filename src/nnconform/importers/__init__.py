"""Models in, cases out. Only this package needs the extra nnconform[onnx]."""
