"""The modes and the RunConfig of tf.contrib.learn, which programs kept using with tf.estimator."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError


class ModeKeys:
    TRAIN, EVAL, INFER = "train", "eval", "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise InputError(f"The mode must be 'train', 'eval' or 'infer', not {key!r}.")


class TaskType:
    MASTER, PS, WORKER = "master", "ps", "worker"


class RunConfig(tf.estimator.RunConfig):
    """save_checkpoints_secs=0 means every 600 seconds, unless save_checkpoints_steps is given."""

    def __init__(self, master: str | None = None, num_cores: int = 0, log_device_placement: bool = False,
                 gpu_memory_fraction: float = 1, tf_random_seed: int | None = None, save_summary_steps: int = 100,
                 save_checkpoints_secs: int | None = 0, save_checkpoints_steps: int | None = None,
                 keep_checkpoint_max: int = 5, keep_checkpoint_every_n_hours: int = 10000,
                 log_step_count_steps: int = 100, protocol: str | None = None, evaluation_master: str = "",
                 model_dir: str | None = None, session_config: Any = None,
                 session_creation_timeout_secs: int = 7200) -> None:
        if save_checkpoints_secs == 0:
            save_checkpoints_secs = 600 if save_checkpoints_steps is None else None
        super().__init__(
            model_dir, tf_random_seed, save_summary_steps, save_checkpoints_steps, save_checkpoints_secs,
            session_config, keep_checkpoint_max, keep_checkpoint_every_n_hours, log_step_count_steps,
            protocol=protocol, session_creation_timeout_secs=session_creation_timeout_secs)
        if master is not None:
            self._master = master
        self._evaluation_master = evaluation_master
        self.tf_config = tf.ConfigProto(
            inter_op_parallelism_threads=num_cores, intra_op_parallelism_threads=num_cores,
            log_device_placement=log_device_placement,
            gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=gpu_memory_fraction))
