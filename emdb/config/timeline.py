"""How a timeline is printed."""

NOTES_SCREEN_CHARS = 240  # of an episode's screen text in Markdown: a heading and a point, not a web page
