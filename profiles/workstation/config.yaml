# One machine: every core, and no more jobs at once than its memory holds.
cores: all
resources:
  mem_mb: 16000  # Set this to the memory that serflow may use.
