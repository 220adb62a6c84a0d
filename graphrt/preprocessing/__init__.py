"""Steps that become part of the graph, and image augmentation. TensorFlow is imported only when one is built."""

from graphrt.preprocessing.augmenter import Augmenter
from graphrt.preprocessing.image_steps import Channels, Crop, Grey, Resize
from graphrt.preprocessing.preprocessor import Preprocessor
from graphrt.preprocessing.value_steps import Apply, Cast, Flatten, Normalize, Scale

__all__ = [
    "Apply",
    "Augmenter",
    "Cast",
    "Channels",
    "Crop",
    "Flatten",
    "Grey",
    "Normalize",
    "Preprocessor",
    "Resize",
    "Scale",
]
