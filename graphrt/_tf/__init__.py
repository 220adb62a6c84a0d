"""The only place where the runtime and the guard touch TensorFlow's private API."""
