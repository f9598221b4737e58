"""What announces a secret: a label such as "Password:", or a command's flag."""

import re
from functools import lru_cache

from openbrain.base.masking.values import (
    ANY,
    GENERATED,
    LIKELY,
    NEVER_ONLY_LETTERS,
    NO_SECRET,
    OPENING,
    POSSIBLE,
    PROBABLE,
    RANDOM,
    VALUE,
)

PASSWORDS = ("password", "passwd", "passphrase", "passcode")
IN_OTHER_LANGUAGES = (
    *("passwort", "kennwort", "mot de passe", "contraseña", "contrasena", "contrasenya", "senha"),
    *("palavra-passe", "wachtwoord", "hasło", "haslo", "heslo", "jelszó", "lösenord", "passord"),
    *("adgangskode", "salasana", "şifre", "şifresi", "parola", "parolă", "lozinka", "kata sandi"),
    *("mật khẩu", "пароль", "парола", "κωδικός πρόσβασης", "密码", "密碼", "口令", "パスワード"),
    *("暗証番号", "비밀번호", "รหัสผ่าน", "पासवर्ड", "كلمة المرور", "كلمة السر", "رمز عبور", "סיסמה"),
    *("wlan-schlüssel", "netzwerkschlüssel", "zugangscode", "clé wifi", "clave wifi"),
    *("api-schlüssel", "clé api", "clé d'api", "clé secrète", "clave api", "clave de api"),
    *("clave secreta", "chave api", "chave de api", "chiave api", "api-ключ", "ключ api"),
    *("секретный ключ", "密钥", "秘钥", "金鑰", "apiキー", "api 키"),
)


def _after(words: str) -> str:
    joined = (f"(?<={word}{joint})" for word in words.split() for joint in ("", "[ _-]"))
    return f"(?i:{'|'.join(joined)})"


# What makes a key, a token or a secret surely one; and what makes it a name, or public.
_SURE = _after(
    "api secret access account private encryption signing master license licence auth client app "
    "jwt session webhook refresh bot wifi wi-fi wpa"
)
_HARMLESS = _after(
    r"public publishable host cache partition sort foreign row idempotency routing object project "
    r"issue existing pull page continuation design \bper"
)
_OTHER_PASS = _after("first second third last final boarding day season bus rail ski tests checks")
_NOT_HARMLESS = f"(?!{_HARMLESS})"

_CLOSING = r"(?:[*_`\"']|\\\"|(?<=[\"'])\]|</[a-z]{1,6}>){0,4}+"
_WORD_START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z][a-z]))"

_IN_BRACES = r"(?<==)\{(?=[^\s{}]{6,80}\};)"  # As ODBC quotes a value.
_EQUALS = rf"{_CLOSING}[ \t\xa0\u202f]{{0,40}}+(?:=>|:=|::?|：|=(?!=))(?:__|{_IN_BRACES})?"
# "Password (admin):", "the password for the router is", but not "the password for user: sam42".
_OF = "for|of|on|für|de|del|du|do|da|di|per|para|pour|voor|от|для|к"
_WHOSE = rf" \([^()\n]{{1,30}}\)| (?:{_OF})(?: [^\s:=\[]{{1,20}}){{1,4}}?(?<!user)"
_IS = r" (?:is|was|ist|lautet|est|es|é|è|это)(?: now)?:? |[是为は는은]：?"
_IN_PROSE = rf"{_CLOSING}(?:{_WHOSE})??{_CLOSING}(?:{_IS}| ?[:：](?![:=])| [-–—] | ?(?:->|→))"
# "Password wifi:", "API_KEY_PROD=" and "changed the password to", but not "password manager:".
_NOT_ITSELF = "id|name|hash|salt|manager|policy|hint|file|field|type|reset|owner|prefix|ref|arn"
_FURTHER_ON = (
    rf"(?:(?![ _-](?i:{_NOT_ITSELF}))(?:\d|[ _-][^\s\d:=]{{1,20}}+\d?){_CLOSING} ?[:=]"
    r"|(?<=[a-z]{2}word) to (?=\S{10}))"
)
_BESIDE = rf"{_CLOSING}(?:(?<=[\"']),)? (?=\S{{0,80}}\d)"
_IN_MARKUP = (
    rf"{_CLOSING}(?: {{0,40}}+\||\t|>(?=[^\s<]{{1,200}}+</)|\s{{0,40}}+(?:<[td]d>|value[:=]))"
)
_NO_HEADING = r"(?![^\n]{0,300}+\n[|: ]{0,8}+-)"
_ON_NEXT_LINE = (
    rf"{_CLOSING} ?[:：]?[*_]{{0,2}}+(?: [|>]-?)?[ \t]{{0,8}}+[\r\n]\s{{0,40}}+"
    r"(?:```[a-z]{0,10}\s{1,40}+|[-*>] )?(?=\S{6,200}+(?<![:,])[ \t]{0,8}+(?:[\r\n]|$))"
    r"(?![\w.]{1,40}+=[^=\s])"
)


# What a link starts with, once spaces, quotes and emphasis are passed.
_STARTS = {_EQUALS: (":", "=", "：", "<"), _IN_MARKUP: ("|", "\t", ">", "<", "value")}
_PASSED = " \r\n\xa0\u202f*_`\"'\\]"
_REACH = 250  # No link is longer, but for a command's.


class Sign:
    """One of some words, a link to the value, and a value that looks so.

    `before` is what must, or must not, stand before the word.
    """

    def __init__(self, words: tuple[str, ...], link: str, looks: str, before: str = "") -> None:
        self.words = words
        self._link, self._looks, self._before = link, looks, before

    @property
    def pattern(self) -> str:
        """All that `value_after` asks, short of `NO_SECRET` and `VALUE`."""
        words = "|".join(self.words)
        return f"{self._before}(?iu:{words})(?:{self._link}){{1}}+{OPENING}{self._looks}"

    def value_after(self, text: str, start: int, end: int, taken: range) -> range | None:
        """The place of the secret that the word there announces, unless that is `taken`.

        It goes a step at a time, since compiling every step would double the time of a hook.
        """
        if not (
            self._is_worth_a_look(text[end : end + _REACH])
            and (link := _match(self._link, text, end))
        ):
            return None
        opening = _match(OPENING, text, link.end())
        at = (opening or link).end()
        if at in taken or not (_match(self._looks, text, at) and _match(self._before, text, start)):
            return None
        value = not _match(NO_SECRET, text, at) and _match(VALUE, text, at)
        return range(*value.span()) if value else None

    def _is_worth_a_look(self, following: str) -> bool:
        if not following.lstrip(_PASSED).startswith(_STARTS.get(self._link, "")):
            return False
        return self._looks not in NEVER_ONLY_LETTERS or _has_more_than_letters(following)


@lru_cache(maxsize=1)  # Several signs ask about the same place.
def _has_more_than_letters(text: str) -> bool:
    long_words = "".join(word for word in text.split() if len(word) > 6)
    return any(sign in long_words for sign in "0123456789!@#$%^&")


def _match(pattern: str, text: str, at: int) -> re.Match[str] | None:
    return re.compile(pattern, re.ASCII).match(text, at)


def _labels(words: tuple[str, ...], before: str = "") -> list[Sign]:
    """The ways to write a value after a word that surely means a secret."""
    return [
        Sign(words, _EQUALS, POSSIBLE, before),
        Sign(words, _IN_MARKUP, _NO_HEADING + POSSIBLE, before),
        *(Sign(words, link, PROBABLE, before) for link in (_IN_PROSE, _IN_MARKUP, _ON_NEXT_LINE)),
        *(Sign(words, link, RANDOM, f"(?<!--){before}") for link in (_FURTHER_ON, _BESIDE)),
    ]


def _doubtful_labels(words: tuple[str, ...]) -> list[Sign]:
    """The same after a word that has other meanings."""
    return [
        Sign(words, _EQUALS, LIKELY, _NOT_HARMLESS),
        *(Sign(words, e, RANDOM, _NOT_HARMLESS) for e in (_IN_PROSE, _IN_MARKUP, _ON_NEXT_LINE)),
    ]


# After these, a flag is in a sentence about the command, or belongs to another.
_NO_ARGUMENTS = "is|and|then|use|the|mkdir|find|grep|rsync|ssh|tar|cp"


def _flag(commands: str, flag: str, looks: str = POSSIBLE) -> Sign:
    """A flag among the arguments of a command, which may go on over several lines."""
    space = r"(?: {1,8}+(?:\\\r?\n[ \t]{0,20}+)?)"
    argument = rf"(?!(?:{_NO_ARGUMENTS})\s)[^\s|&;]\S{{0,4096}}+(?<![;,])"
    arguments = rf"[a-z_-]{{0,10}}+(?:{space}{argument}){{0,20}}?"
    return Sign(tuple(commands.split()), f"{arguments}{space}{flag}", looks, "(?<![A-Za-z])")


_USER = r"[\"']?[^\s:]{1,80}:"
_PIPED = r"(?=\S{6,200}+ \| [^\n|]{0,120}?(?:--password-stdin|chpasswd|sudo -S))"

# By the label that takes the value's place. A turn's key is made from its masked text, so a
# spelling must keep its label.
SIGNS = {
    "secret": [
        *_labels(PASSWORDS),
        *_labels(("key", "token", "secret"), f"(?!KEY=){_SURE}"),
        Sign(("key",), "=", POSSIBLE, _after("api account secret secret_access")),
        *_doubtful_labels(("token", "secret", "токен", "令牌", "トークン")),
        Sign(("secret",), "=", POSSIBLE, r"(?<![\w.-])"),
        Sign(("password", "passphrase"), "(?<=[A-Z])=", r"(?=\w{6})"),
        Sign(("password",), rf"(?<=[A-Z])_(?!(?i:{_NOT_ITSELF}))[A-Z]{{1,20}}=", LIKELY),
        Sign(("password",), r"(?: (?=[`\"'])|[\"'], ?(?=[\"']))", LIKELY, "(?<!--)"),
        Sign(("passphrase",), _EQUALS, r"(?<=[\"'])(?=\w)"),
        Sign(("authorization: token",), " ", LIKELY),
        Sign(("&sig",), "=", RANDOM),
    ],
    "password": [
        *_labels(IN_OTHER_LANGUAGES),
        *_labels(("pwd", "pw", "psk", "mdp"), _WORD_START),
        Sign(("pass",), _EQUALS, POSSIBLE, r"(?:(?<=_)|(?<=[a-z])(?=Pass))"),
        Sign(("pass",), _EQUALS, PROBABLE, f"{_WORD_START}(?!{_OTHER_PASS})"),
        Sign(("clave",), _EQUALS, RANDOM, _WORD_START),
        # Six digits are as often an Indian postal code.
        Sign(("pin",), f"{_EQUALS}| is ", r"(?=\d{4,8}\b)(?!\d{6}\b)", f"{_WORD_START}(?=PIN)"),
        Sign(("key",), "(?<=KEY)=", POSSIBLE, _SURE),
        Sign(("_key",), "(?<=KEY)=", LIKELY, _NOT_HARMLESS),
        Sign(("key",), _EQUALS, GENERATED, f"{_WORD_START}{_NOT_HARMLESS}"),
        Sign(
            ("login", "credentials", "zugangsdaten"),
            rf"{_EQUALS}\*{{0,2}} ?[^\s/]{{1,64}}+ / ",
            LIKELY,
        ),
        Sign(("login ",), r"\S{1,64}+\s{1,8}+password ", POSSIBLE),  # As in .netrc.
        Sign(("identified by", "password"), " (?=')", POSSIBLE),
        Sign(("--pass", "-storepass", "-keypass"), "(?:word|wd|phrase)? ", POSSIBLE),
        Sign(("--",), "(?:(?:[a-z]{1,10}-)?(?:token|secret|password)|api-key) ", LIKELY),
        Sign(("-pass",), "(?:in|out)? pass:", ANY),
        Sign(("echo ",), rf"(?:-n )?{_PIPED}(?:{_USER})?", ANY),
        Sign(("convertto-securestring",), " (?:-String )?", POSSIBLE),
        Sign(
            ("sshpass",), r" -p ?(?=(?:'[^'\n]{1,200}+'|\S{1,200}+) (?:ssh|scp|sftp|rsync)\b)", ANY
        ),
        _flag("sshpass login mongo", "-p ?"),
        _flag("mysql mariadb 7z unrar", r"-p(?! |ort\b|assword)", ANY),
        _flag("redis-cli valkey-cli", "-a "),
        _flag("sqlcmd bcp mosquitto_ zip unzip ipmitool", "-P "),
        _flag("ldap", "-w "),
        _flag("curl", f"(?:-u|--user) ?{_USER}"),
        _flag("smbclient", r"-U [^\s%]{1,80}%"),
        _flag("htpasswd", r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3}(?: \S{1,200}+(?= [^\s|&>])){1,2}+ "),
    ],
}

# The name of a field, or the heading of a column, that holds secrets.
SECRET_KEY = (
    rf"(?:(?iu:{'|'.join((*PASSWORDS, *IN_OTHER_LANGUAGES))})s?|{_WORD_START}(?i:pwd?)|_PASS"
    rf"|{_SURE}(?i:key)|{_NOT_HARMLESS}(?:(?i:secret|token)|(?<=_)KEY))$"
)
