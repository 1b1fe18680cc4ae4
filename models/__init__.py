"""The shipped ONNX weights, their checksums and their loader."""
