"""Text in and out: languages, timecodes, transcripts, text files and JSON."""
