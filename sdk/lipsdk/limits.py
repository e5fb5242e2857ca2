"""The largest input that lipsdk accepts. Past these it raises `LimitError` without reading on."""

MAX_FRAME_SIDE_PX = 8192
MAX_UTTERANCE_S = 10.0
MAX_CLIP_S = 60.0
MAX_SESSION_S = 1200.0
MAX_TAKES = 2000
MAX_PHRASES = 100
MAX_PHRASE_CHARACTERS = 500
MAX_LIST_BYTES = 256 << 20
MAX_MODEL_BYTES = 2000 << 20
MAX_PROFILE_BYTES = 2000 << 20
