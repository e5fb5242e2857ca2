"""On-device lip reading that learns one person from a minute of video."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from lipsdk.errors import (
    EnrollmentError,
    FrameError,
    LimitError,
    LipsdkError,
    ListError,
    ModelError,
    NoFaceError,
    ProfileError,
    SetupError,
    StorageError,
    TranscriptError,
    VideoError,
)

if TYPE_CHECKING:
    from lipsdk.adaptation.learning import LearningStep
    from lipsdk.diagnosis import Finding, diagnose
    from lipsdk.endpointing.clips import take_from
    from lipsdk.endpointing.phrasing import Judgement
    from lipsdk.evaluation import Evaluation, Failure, PhraseScore
    from lipsdk.lists import Clip, read_clip_list, read_phrase_file
    from lipsdk.live.advice import Advice
    from lipsdk.live.display import check_display
    from lipsdk.live.guided_enrollment import GuidedEnrollment, Verdict
    from lipsdk.live.session import Session
    from lipsdk.live.speech import Voice
    from lipsdk.live.streaming import Status, Stream
    from lipsdk.phrases import EVERYDAY_PHRASES, check_phrases, spelled_like
    from lipsdk.profiles.assessment import Assessment, Doubt, PhraseAssessment
    from lipsdk.profiles.history import (
        back_up_profile,
        purge_history,
        redo_change,
        restore_profile,
        undo_change,
    )
    from lipsdk.profiles.previews import filmstrip, save_preview
    from lipsdk.profiles.profile import Profile, Report
    from lipsdk.profiles.report_page import save_report
    from lipsdk.profiles.store import delete_profile, list_profiles, list_unfinished, profile_path
    from lipsdk.profiles.unfinished import (
        drop_unfinished_takes,
        set_unfinished_phrases,
        unfinished_phrases,
        unfinished_takes,
    )
    from lipsdk.reader import Reader, load
    from lipsdk.takes import Take
    from lipsdk.unpacking import unpack
    from lipsdk.utterances import Alternative, Utterance, Word
    from lipsdk.video.camera import Camera
    from lipsdk.video.clip_folders import read_clip_folder
    from lipsdk.video.subtitles import read_subtitles

# These load on first use, so that importing lipsdk does not wait for OpenCV and onnxruntime.
_MODULES = {
    "live.advice": ("Advice",),
    "video.camera": ("Camera",),
    "diagnosis": ("Finding", "diagnose"),
    "live.display": ("check_display",),
    "evaluation": ("Evaluation", "Failure", "PhraseScore"),
    "endpointing.phrasing": ("Judgement",),
    "live.session": ("Session",),
    "live.guided_enrollment": ("GuidedEnrollment", "Verdict"),
    "adaptation.learning": ("LearningStep",),
    "lists": ("Clip", "read_clip_list", "read_phrase_file"),
    "phrases": ("EVERYDAY_PHRASES", "check_phrases", "spelled_like"),
    "profiles.assessment": ("Assessment", "Doubt", "PhraseAssessment"),
    "profiles.profile": ("Profile", "Report"),
    "profiles.report_page": ("save_report",),
    "profiles.store": ("delete_profile", "list_profiles", "list_unfinished", "profile_path"),
    "profiles.history": (
        "back_up_profile",
        "purge_history",
        "redo_change",
        "restore_profile",
        "undo_change",
    ),
    "endpointing.clips": ("take_from",),
    "profiles.previews": ("filmstrip", "save_preview"),
    "video.subtitles": ("read_subtitles",),
    "video.clip_folders": ("read_clip_folder",),
    "reader": ("Reader", "load"),
    "live.speech": ("Voice",),
    "live.streaming": ("Status", "Stream"),
    "takes": ("Take",),
    "profiles.unfinished": (
        "drop_unfinished_takes",
        "set_unfinished_phrases",
        "unfinished_phrases",
        "unfinished_takes",
    ),
    "unpacking": ("unpack",),
    "utterances": ("Alternative", "Utterance", "Word"),
}

__all__ = [
    "EVERYDAY_PHRASES",
    "Advice",
    "Alternative",
    "Assessment",
    "Camera",
    "Clip",
    "Doubt",
    "EnrollmentError",
    "Evaluation",
    "Failure",
    "Finding",
    "FrameError",
    "GuidedEnrollment",
    "Judgement",
    "LearningStep",
    "LimitError",
    "LipsdkError",
    "ListError",
    "ModelError",
    "NoFaceError",
    "PhraseAssessment",
    "PhraseScore",
    "Profile",
    "ProfileError",
    "Reader",
    "Report",
    "Session",
    "SetupError",
    "Status",
    "StorageError",
    "Stream",
    "Take",
    "TranscriptError",
    "Utterance",
    "Verdict",
    "VideoError",
    "Voice",
    "Word",
    "back_up_profile",
    "check_display",
    "check_phrases",
    "delete_profile",
    "diagnose",
    "drop_unfinished_takes",
    "filmstrip",
    "list_profiles",
    "list_unfinished",
    "load",
    "profile_path",
    "purge_history",
    "read_clip_folder",
    "read_clip_list",
    "read_phrase_file",
    "read_subtitles",
    "redo_change",
    "restore_profile",
    "save_preview",
    "save_report",
    "set_unfinished_phrases",
    "spelled_like",
    "take_from",
    "undo_change",
    "unfinished_phrases",
    "unfinished_takes",
    "unpack",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
