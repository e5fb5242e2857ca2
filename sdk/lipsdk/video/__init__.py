"""Files and cameras to timed frames."""
