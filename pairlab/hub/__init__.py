"""The Hugging Face Hub: publishing a study, rebuilding one, and what machines pass between them."""
