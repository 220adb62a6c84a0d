"""A small convolutional network in stand-alone Keras that tells rows from columns, saved and loaded again."""
from __future__ import print_function

import os
import shutil
import sys
import tempfile

import numpy as np
import tensorflow as tf
from keras.callbacks import ModelCheckpoint
from keras.layers.convolutional import Conv2D, MaxPooling2D
from keras.layers.core import Dense, Dropout, Flatten
from keras.models import Sequential, load_model
from keras.optimizers import Adam
from keras.utils import np_utils

epochs = int(sys.argv[1]) if len(sys.argv) > 1 else 4
np.random.seed(0)
tf.set_random_seed(0)

labels = np.random.randint(2, size=600)
images = np.random.normal(0, 0.3, (600, 8, 8, 1))
for image, is_column in zip(images, labels):
    (image.swapaxes(0, 1) if is_column else image)[np.random.randint(8)] += 1

model = Sequential()
model.add(Conv2D(8, (3, 3), activation="relu", input_shape=(8, 8, 1)))
model.add(MaxPooling2D())
model.add(Flatten())
model.add(Dropout(0.1))
model.add(Dense(2, activation="softmax"))
model.compile(optimizer=Adam(lr=0.02), loss="categorical_crossentropy", metrics=["accuracy"])

folder = tempfile.mkdtemp()
best = os.path.join(folder, "best.hdf5")
keep_best = ModelCheckpoint(best, monitor="val_acc", save_best_only=True)
model.fit(images[:500], np_utils.to_categorical(labels[:500]), epochs=epochs, validation_split=0.2, verbose=2,
          callbacks=[keep_best])

restored = load_model(best)
shutil.rmtree(folder)
print("layers:", " ".join(layer.name for layer in restored.layers))
print("accuracy: %.2f" % np.mean(restored.predict_classes(images[500:]) == labels[500:]))
