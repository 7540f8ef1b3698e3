"""Long tasks: progress that survives a reset, logs that stay small, bulky output, compaction."""
