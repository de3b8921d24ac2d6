"""Language models of the Llama family, in 4 bits on OpenVINO GenAI."""
