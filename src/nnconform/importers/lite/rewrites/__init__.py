"""The known faults of Lite on ONNX nodes, each with a way to write the node that avoids it."""
