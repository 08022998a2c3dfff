"""Checks an ONNX model node by node on an NNACL library, without a converter."""
