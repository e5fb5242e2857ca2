"""Everything lipsdk raises on purpose. A message is one line: the file, then the cause."""


class LipsdkError(Exception):
    """The base of every lipsdk error."""


class VideoError(LipsdkError, OSError):
    """A video is missing or cannot be decoded."""


class FrameError(LipsdkError, ValueError):
    """A frame from the caller has the wrong type, shape or time."""


class NoFaceError(LipsdkError, ValueError):
    """A video shows no face for long enough to read."""


class ListError(LipsdkError, ValueError):
    """A clip list or phrase file cannot be understood."""


class TranscriptError(LipsdkError, ValueError):
    """A transcript is not text, or is outside the model's vocabulary."""


class EnrollmentError(LipsdkError, ValueError):
    """The takes cannot make a profile."""


class LimitError(LipsdkError, ValueError):
    """Input is past one of the limits in `lipsdk.limits`."""


class ModelError(LipsdkError, ValueError):
    """A model file is missing, damaged or too new."""


class ProfileError(LipsdkError, ValueError):
    """A profile is missing, damaged, too new or made for another model."""


class StorageError(LipsdkError, OSError):
    """A file could not be written."""


class SetupError(LipsdkError, RuntimeError):
    """Something that the job needs is not installed."""
