format: 1
user: demo-user

# A date without a time of day is a day in this zone: local or utc.
dates: local

# The defaults. Uncomment what you change.
# limits:
#   record_bytes: 65536
#   offload_bytes: 33554432
#   header_bytes: 16384
#   header_depth: 10
#   path_bytes: 240
#   path_segments: 10
#   query_bytes: 4096
#   embed_ms: 300
#   prompt_bytes: 1200
#   context_bytes: 6000
#   hook_bytes: 16777216
#   lock_seconds: 30
# ranking:
#   recency: 0.03
#   importance: 0.05
#   labels: 0.3
#   half_life_days: 30
# sweep:
#   every_hours: 6
#   retain_days: 90
#   unread_days: 180
