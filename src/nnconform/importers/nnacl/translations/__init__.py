"""How an ONNX node becomes calls of NNACL. `table.py` lists every operator type."""
