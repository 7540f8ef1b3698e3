"""What memctl asks an agent in the place of its user."""

# What the stop hook asks under `init --digest`. Some transcripts have it as the user's words.
DIGEST_QUESTION = (
    "Before you finish: did this conversation teach you a lasting preference, correction or "
    "decision that memory lacks? Usually it did not; then just stop. If it did, save it with "
    "`memctl remember`, and stop."
)
