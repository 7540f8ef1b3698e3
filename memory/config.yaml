format: 1
user: demo-user

# The defaults. Uncomment what you change.
# limits:
#   record_bytes: 65536
#   header_bytes: 16384
#   header_depth: 10
#   path_bytes: 240
#   path_segments: 10
#   context_bytes: 6000
#   hook_bytes: 16777216
#   lock_seconds: 30
