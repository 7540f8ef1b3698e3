"""Keys that are known by their shape, whatever stands around them."""

from __future__ import annotations

import re

from memctl.guards import values
from memctl.guards.rules import Finding, Rule, Rules

_START = r"(?<![A-Za-z0-9])"
_WORD = r"(?<![\w-])"


def _is_no_sample(match: re.Match[str]) -> bool:
    """False for a key that a manual has blanked out, as with a run of x."""
    return not re.search(r"[xX]{12}|0{20}", match[0])


def _is_mixed(match: re.Match[str]) -> bool:
    return _is_no_sample(match) and not values.is_words(match[0][:200])


def _has_generated_tail(match: re.Match[str]) -> bool:
    return values.is_generated(match["tail"][:200], 8)


def _shaped(name: str, triggers: str, pattern: str) -> Rule:
    """A rule for a shape that nothing else has."""
    return Rule(name, triggers, pattern, _is_no_sample)


def _prefixed(name: str, prefixes: str, shortest: int, tail: str = r"[\w-]") -> Rule:
    """A rule for one of the prefixes and a tail. The tail must look generated, as names do not."""
    starts = prefixes.replace(".", r"\.")
    pattern = f"{_START}(?:{starts})(?P<tail>{tail}{{{shortest},}})"
    return Rule(name, prefixes.lower(), pattern, _has_generated_tail)


_ALNUM, _HEX, _BASE64 = "[A-Za-z0-9]", "[0-9a-fA-F]", r"[\w+/=-]"

_MODELS = [
    Rule("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}", _is_mixed),
    Rule("openai-key", "sk-", _START + r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", _is_mixed),
    _shaped("openai-key", "sk-", _START + r"sk-(?:or-v1-)?[A-Za-z0-9]{20,}"),
    _shaped("hugging-face-token", "hf_", _START + r"hf_[A-Za-z0-9]{30,}"),
    _shaped("bob-key", "bob-apikey_", r"(?:bob_[a-z]{1,12}_)?bob-apikey_[\w-]{8,}"),
    _prefixed("groq-key", "gsk_", 30, _ALNUM),
    _prefixed("xai-key", "xai-", 40),
    _prefixed("perplexity-key", "pplx-", 30, _ALNUM),
    _prefixed("replicate-token", "r8_", 30, _ALNUM),
    _prefixed("fireworks-key", "fw_", 22, _ALNUM),
    _prefixed("together-key", "tgp_v1_", 30),
    _prefixed("cerebras-key", "csk-", 30, _ALNUM),
    _prefixed("nvidia-key", "nvapi-", 30),
    _prefixed("langsmith-key", "lsv2_pt_|lsv2_sk_", 30),
    _prefixed("langfuse-key", "sk-lf-", 30),
    _prefixed("pinecone-key", "pcsk_", 30),
    _prefixed("tavily-key", "tvly-", 24),
    _prefixed("jina-key", "jina_", 40),
    _prefixed("voyage-key", "pa-", 40),
    _prefixed("firecrawl-key", "fc-", 32, _HEX),
    _prefixed("wandb-key", "wandb_v1_", 30),
    _prefixed("bedrock-key", "ABSK|bedrock-api-key-", 60, _BASE64),
]
_CLOUDS = [
    Rule(
        "aws-key",
        "akia|asia|abia|acca",
        _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
        _is_no_sample,
    ),
    _shaped("google-key", "aiza|gocspx-|ya29.", r"AIza[\w-]{30,}|(?:GOCSPX-|ya29\.)[\w-]{24,}"),
    _prefixed("google-key", "1//0|AQ.Ab8", 40),
    Rule("azure-secret", "q~", r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,34}", _is_mixed),
    Rule("azure-key", "jqqj99", _START + r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{20,}"),
    _prefixed("alibaba-key", "LTAI", 16, _ALNUM),
    _prefixed("digitalocean-token", "dop_v1_|doo_v1_|dor_v1_", 40, _HEX),
    _prefixed("cloudflare-token", "cfut_|cfat_|cfk_", 36),
    _prefixed("fly-token", "fo1_|fm1r_|fm1a_|fm2_", 40, _BASE64),
    _prefixed("heroku-key", "HRKU-", 30),
    _prefixed("netlify-token", "nfp_", 30, _ALNUM),
    _prefixed("vercel-token", "vcp_|vck_|vci_|vercel_blob_rw_", 24),
    _prefixed("render-key", "rnd_", 24, _ALNUM),
    _prefixed("supabase-key", "sbp_|sb_secret_", 24),
    _prefixed("neon-key", "napi_", 48, _ALNUM),
    _prefixed("neon-password", "npg_", 12, _ALNUM),
    _prefixed("planetscale-token", "pscale_tkn_|pscale_pw_|pscale_oauth_", 24, r"[\w.=-]"),
    _prefixed("databricks-token", "dapi", 32, _HEX),
    _prefixed("tailscale-key", "tskey-", 24),
    _prefixed("pulumi-token", "pul-", 40, _HEX),
    Rule("terraform-token", ".atlasv1.", _START + r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}"),
    Rule("vault-token", "hvs.|hvb.", _WORD + r"hv[sb]\.[\w-]{24,}", _is_mixed),
    _prefixed("doppler-token", "dp.pt.|dp.st.|dp.sa.|dp.ct.", 36, r"[\w.-]"),
    _prefixed("1password-token", "ops_eyJ", 40, _BASE64),
    _shaped("age-key", "age-secret-key-1", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
]
_CODE_HOSTS = [
    _shaped("github-token", "ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    _shaped("github-token", "github_pat_", r"github_pat_\w{30,}"),
    _shaped(
        "gitlab-token", "glpat-|gldt-|glrt-|glptt-", _START + r"gl(?:pat|dt|rt|ptt)-[\w.-]{20,}"
    ),
    _prefixed("gitlab-token", "glcbt-|gloas-|glagent-|glft-|glsoat-", 20),
    _prefixed("atlassian-token", "ATATT|ATCTT|ATBB", 24, r"[\w=-]"),
    _shaped("npm-token", "npm_", _START + r"npm_[A-Za-z0-9]{30,}"),
    Rule("pypi-token", "pypi-", r"pypi-[\w-]{40,}", _is_mixed),
    _prefixed("rubygems-key", "rubygems_", 40, _HEX),
    _prefixed("nuget-key", "oy2", 43, "[a-z0-9]"),
    _prefixed("artifactory-token", "AKCp|cmVmdGtu", 50, _ALNUM),
    _shaped("docker-token", "dckr_", r"dckr_[po]at_[\w-]{20,}"),
    _prefixed("circleci-token", "CCIPAT_|CCIPRJ_", 30),
    _prefixed("buildkite-token", "bkua_", 30),
    _prefixed("sonar-token", "squ_|sqp_|sqa_", 40, _HEX),
]
_SERVICES = [
    _shaped("slack-token", "xox|xapp-", r"(?:xox[abceoprs]|xapp)-\d[A-Za-z0-9-]{9,}"),
    Rule("slack-token", "xox", r"xox[abcdeoprs]-[A-Za-z0-9-]{20,}", _is_mixed),
    _shaped("slack-webhook", "hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,12}/[A-Za-z0-9/]{24,}"),
    _shaped(
        "discord-webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"
    ),
    Rule("teams-webhook", "webhook.office.com", r"webhook\.office\.com/webhookb2/[\w@/-]{80,}"),
    Rule("telegram-token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}", _is_mixed),
    _shaped(
        "stripe-key", "k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"
    ),
    _prefixed("square-token", "sq0atp-|sq0csp-", 22),
    _prefixed("shopify-token", "shpat_|shpss_|shpca_|shppa_", 32, _HEX),
    _shaped("sendgrid-key", "sg.", _WORD + r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    Rule("mailgun-key", "key-", _WORD + r"key-(?P<tail>[0-9a-f]{32})\b", _has_generated_tail),
    Rule("mailchimp-key", "-us", _WORD + r"[0-9a-f]{32}-us\d{1,2}\b"),
    _prefixed("brevo-key", "xkeysib-|xsmtpsib-", 60),
    _prefixed("resend-key", "re_", 30, r"\w"),
    _prefixed("notion-token", "ntn_|secret_", 40, _ALNUM),
    _prefixed("linear-key", "lin_api_|lin_oauth_", 30, _ALNUM),
    _prefixed("figma-token", "figd_", 30),
    _prefixed("postman-key", "PMAK-", 40),
    _prefixed("hubspot-token", "pat-na1-|pat-na2-|pat-eu1-", 36),
    _prefixed("sentry-token", "sntrys_|sntryu_", 40, _BASE64),
    _prefixed("grafana-token", "glsa_|glc_", 30, _BASE64),
    _prefixed("new-relic-key", "NRAK-|NRII-", 27),
    _prefixed("posthog-key", "phx_", 40, _ALNUM),
    _prefixed("mapbox-token", "sk.eyJ", 40, r"[\w.-]"),
    _prefixed("api-key", "sk_", 32, _ALNUM),
    Rule("jwt", "eyj", _WORD + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
]
# The keys of Twilio, Airtable and Discord have no prefix that is rare in prose.
_UNMARKED = Rule(
    "service-key",
    "sk|pat|.",
    _WORD + r"(?P<tail>SK[0-9a-f]{32}\b|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})",
    _has_generated_tail,
)
_RULES = [*_MODELS, *_CLOUDS, *_CODE_HOSTS, *_SERVICES]
_TABLE, _UNMARKED_TABLE = Rules(_RULES), Rules([_UNMARKED])
_SHORTEST_KEY, _SHORTEST_UNMARKED_KEY = 15, 34


def find(text: str) -> list[Finding]:
    """A key is one long word, so only long words can trigger a rule."""
    long_words = [word for word in text.split() if len(word) >= _SHORTEST_KEY]
    if not long_words:
        return []
    excerpt = " ".join(long_words)
    found = _TABLE.scan(text, excerpt)
    if max(map(len, long_words)) >= _SHORTEST_UNMARKED_KEY:
        found += _UNMARKED_TABLE.scan(text, excerpt)
    return found
