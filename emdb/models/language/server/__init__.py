"""A language model on a server: Ollama, or any that is OpenAI-compatible."""
