"""`graphrt verify`: records a program on the real TensorFlow 1.x, and replays it under graphrt against that."""
