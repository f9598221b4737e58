"""Whether the value after a sign is a secret, and where it ends.

The less sure a sign is, the more its value must look like a secret: from `ANY`, through `POSSIBLE`,
`PROBABLE`, `LIKELY` and `RANDOM`, to `GENERATED`. Each is a lookahead at the value's start.
"""

_RUN = r"[^\s\"']"
HAS_DIGIT = rf"(?={_RUN}{{0,80}}\d)"
PLACEHOLDER = r"[<{\[]|\$[{(]|\$[A-Z0-9_]{1,80}\b|\*\*\*"

# Marks that close a sentence, a link or markup are no part of a value, nor is the next parameter.
_END = r"(?:[.,;)\]}`|]|\*\*){1,6}+(?:[^!#-&(-~]|$)|\)\]\(|\[masked |</|<br|\\\"|[&;][\w ]{1,40}="

_NOT_A_NUMBER = rf"{HAS_DIGIT}(?![\d.,:/%+-]{{1,80}}+(?:[\s\"')]|$))"
_HAS_SYMBOL = r"[\w.-]{0,40}+[!@#$%^&*+]{1,4}+[A-Za-z]|[A-Za-z]{6,40}+[!@#$%]"
_SYMBOL_INSIDE = r"[A-Za-z]{1,40}+[!@#$%^&*]{1,4}+[A-Za-z]"
_JUMBLE = r"(?=[A-Za-z]{12})(?:[A-Z]{0,20}+[a-z]{1,3}+[A-Z]){4}"
_DIGITS = r"\d{6,40}+(?![.,:/-]\d)"
# A word in quotes, or several run together, unless it reads like the name of a type or a field.
_WORDS = (
    r"(?![\w-]{0,40}(?i:pass|key|token|secret|auth|string|input|field))"
    rf"(?:(?<=[\"']){_RUN}{{6,200}}+[\"']|(?:[A-Z][a-z]{{1,12}}+){{3}}|(?:[a-z]{{3,12}}+-){{3}}[a-z])"
)
# customer_id_v2, SHOP-1042, k8s-db, newCheckoutV2 and 30minutes, but not c0rrect-horse.
_PART = r"(?:[a-z]\d\d?[a-z]|[A-Za-z][a-z]{0,20}\d{0,4}|[A-Z]{2,20}\d{0,4}|\d{1,8}[A-Za-z]{0,12})"
_NAME = (
    rf"(?:(?:{_PART}[-_./:]){{1,12}}+{_PART}|[a-z]{{2,20}}(?:[A-Z][a-z]{{2,20}}){{1,6}}V?\d"
    r"|\d{1,3}[a-z]{3,20}|0x[0-9a-fA-F]{40}|ERC\w{2,20})(?![\w!@#$%^&+=-])"
)

ANY = ""
POSSIBLE = rf"(?={_RUN}{{6}})(?={_NOT_A_NUMBER}|{_HAS_SYMBOL}|{_DIGITS}|{_WORDS}|{_JUMBLE})"
PROBABLE = (
    rf"(?={_RUN}{{6,12}}?\w)(?={_NOT_A_NUMBER}|{_SYMBOL_INSIDE}|\d{{8,40}}+(?![.,:/-]\d))"
    rf"(?=[A-Z][a-z]|(?!{_NAME}))"
)
LIKELY = rf"(?={_RUN}{{7,80}}?[^\s\"'.,;]){_NOT_A_NUMBER}(?!{_NAME})"
_BOTH_CASES = rf"(?={_RUN}{{0,80}}[a-z])(?={_RUN}{{0,80}}[A-Z])"
RANDOM = rf"(?:{_BOTH_CASES}|(?=[0-9a-f]{{20}}))(?!{_RUN}{{0,80}}\.[a-z]){LIKELY}"
# Not Smith2020a, UserProfile2 or Ctrl+F12.
GENERATED = rf"(?={_RUN}{{12}})(?={_RUN}{{0,80}}\d[A-Za-z+/_-]{{1,80}}+\d){_BOTH_CASES}{RANDOM}"
NEVER_ONLY_LETTERS = (PROBABLE, LIKELY, RANDOM, GENERATED)

# Where the secret is kept: a path, an address, a variable, or an expression in code.
_REFERENCE = (
    r"(?:~|\.{1,2})?/|[A-Z]:\\|[a-z]{2,10}://|arn:|id_(?:rsa|ed25519|ecdsa)"
    r"|\$[a-z]{1,20}_|%\w{1,40}%|\$env:"
    r"|[A-Za-z0-9]{0,40}[._][\w.]{1,80}+[(\[]|\w{1,40}+\(\)|[a-z_]{1,40}+\[[\d:]{1,5}\]"
    r"|(?:self|this|env|process|os|settings|config|args|var|secrets|req|data|form)\.[A-Za-z_]"
)
_NAME_OF_ONE = (
    r"(?:[A-Z][A-Z0-9]{0,20}_|[A-Za-z]{1,20}+[ _-]){0,5}(?:[A-Za-z]{1,20}?(?=[A-Z])|api)?"
    r"(?i:pass(?:word|wd|phrase)?|secret|token|key)(?:(?i:[_-](?:v\d|here|value))|(?<=[A-Z])_\d)?"
    r"|[\w.]{0,60}?PrivateKey[A-Za-z]{0,20}\(?"
)
_STAND_IN = (
    r"(?:your|enter|insert)[ _-][\w-]{1,40}|x{4,80}|[\w-]{0,12}+(?:\.\.\.|…)|1password|change_?me"
    r"|required|optional|hidden|redacted|example|placeholder|true|false|none|null"
    r"|incorrect|invalid|confirm|passwort|kennwort|contraseña|wachtwoord|![a-z]{3,10}"
)
_HOW_IT_IS_MADE = (
    r"(?:argon|sha|aes|base|pbkdf|rsa|utf|wpa|oauth|ed)-?\d{1,5}(?:id|-[a-z0-9]{1,12})?"
    r"|(?:a?l?gpl|mpl|bsd|apache)-\d[\w.-]{0,20}"
    r"|(?:n?(?:var)?char2?|string)\(\d{1,4}\)|\d{1,4}\+?-?(?:char|digit|letter|word|bit|byte|day)[a-z-]{0,20}"
)
_EMAIL = r"[\w.+-]{2,64}@[a-z][a-z0-9.-]{0,64}\.(?:com|org|net|edu|gov|[a-z]{2})"
_FILE = (
    r"[\w./-]{1,80}\.(?:pem|key|pub|ppk|p8|p12|env|txt|md|json|ya?ml|kdbx)"
    r"|(?:[\w.-]{1,40}+/){1,8}[\w-]{1,80}+\.[a-z]{2,4}"
)
_PORTS = r"(?:[\d.]{7,15}:)?\d{2,5}:\d{2,5}"
_PRICE = r"[$€£]?\d{1,9}[.,]\d{1,9}(?:/\w{1,20}|usd|eur|gbp|ms|[kms])?"
NO_SECRET = (
    rf"{PLACEHOLDER}|•|-(?:[-\s]|[A-Za-z]{{1,12}}+(?![!-~]))|{_REFERENCE}"
    rf"|(?:{_NAME_OF_ONE}|(?i:{_STAND_IN}|{_HOW_IT_IS_MADE}|{_EMAIL}|{_FILE}|{_PRICE}|{_PORTS}))"
    rf"(?=[\s\"'|]|$|{_END})"
)

# Space, quotes and markup, between a sign and its value.
OPENING = r"(?:[ \t\xa0]{1,40}+|\*\*?(?!\*\*)|==|[`\"'“‘«「\u3000]|\\\"|</?[a-z]{1,6}>){0,6}+"
_QUOTED = (
    r"(?<=\")[^\s\"\\][^\"\n]{3,200}+(?<!\\)(?=\"(?!\w))|(?<=')[^\s'][^'\n]{3,200}+(?='(?!\w))"
)
_MARKED_UP = r"(?<=[`*|])[^\s`*|]{4,200}+(?=[`|]|\*{1,2}+(?![\w!-&]))|(?<===)[^\s=]{4,200}+(?===)"
# In the scripts that passwords are typed in, as Chinese or Japanese goes on without a space.
_BARE = rf"(?:\(\w{{0,20}}\)|(?!{_END})[!#-&(-~¡-ª¬-º¼-ӿ]){{4,4096}}"
VALUE = f"(?P<secret>{_QUOTED}|{_MARKED_UP}|{_BARE})"
