"""Secrets that their own shape gives away, such as a vendor's prefix."""

from openbrain.base.masking.values import HAS_DIGIT, PLACEHOLDER

_START = r"(?<![A-Za-z0-9_-])"

# Where a pattern has a group called `secret`, the text around that group stays.
PATTERNS = {
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)++)"
    ),
    "Anthropic key": _START + r"sk-ant-[\w-]{16,}",
    "OpenAI key": _START + rf"sk-(?:(?:proj|svcacct|admin|or)-[\w-]{{20,}}|{HAS_DIGIT}"
    r"(?=[\w-]{0,60}?[A-Za-z0-9]{16})[\w-]{20,}|[A-Za-z0-9]{32,})",
    "GitHub token": _START + r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,})",
    "GitLab token": _START + r"gl(?:pat|rt|dt)-[\w-]{20,}",
    "AWS key": _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "Google key": _START + r"(?:AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})",
    "Slack token": _START + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    "webhook": (
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"
    ),
    "Stripe key": _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "API token": _START + r"(?:(?:hf|npm|gsk|sbp|shpat|dop_v1|lin_api|ntn|obr)_[A-Za-z0-9]{30,}"
    r"|sb_secret_[\w-]{20,}|xai-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{40,}|SG\.[\w-]{16,}+\.[\w-]{30,}"
    r"|AGE-SECRET-KEY-1[A-Z0-9]{50,}|\d{8,10}:AA[\w-]{33})",
    "JWT": _START + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",
    # People paste passwords that hold "/" and "@"; digits before a path are a port.
    "URL password": (
        rf"://[^\s:/@\[]{{0,128}}:(?!\d{{1,5}}[/?#]|{PLACEHOLDER})"
        r"(?P<secret>[^\s@]{1,256}+(?:@[^\s@/?]{0,64}+(?=@)){0,4})@(?=[\w\[])"
    ),
    "bearer token": rf"(?i:\bbearer|authorization: basic) {HAS_DIGIT}"
    r"(?P<secret>[\w.~+/=-]{16,})",
    "seed phrase": (
        r"(?i:(?:seed|recovery) phrase)[*_]{0,2}:[\s*_`\"]{1,8}"
        r"(?P<secret>[a-z]{3,8}(?: [a-z]{3,8}){11,23})\b"
    ),
}
# A pattern cannot match without one of these, in lower case. Compiling them all would double the
# time that a hook takes, and most texts need none.
TRIGGERS = {
    "private key": "-----begin",
    "Anthropic key": "sk-ant-",
    "OpenAI key": "sk-",
    "GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab token": "glpat- glrt- gldt-",
    "AWS key": "akia asia",
    "Google key": "aiza ya29. gocspx-",
    "Slack token": "xox xapp-",
    "webhook": "/services/ /webhooks/",
    "Stripe key": "k_live_ k_test_ whsec_",
    "API token": "hf_ npm_ gsk_ sbp_ shpat_ dop_v1_ lin_api_ ntn_ sb_secret_ "
    "obr_ xai- pypi- sg. age-s :aa",
    "JWT": "eyj",
    "URL password": "://",
    "bearer token": "bearer basic",
    "seed phrase": "phrase: phrase* phrase_",
}
