"""The words of dates in English, German, French, Spanish, Portuguese, Italian and Dutch.

They are written as `fold` leaves them: in lower case, and without accents.
"""

from collections.abc import Iterable

from openbrain.domain import time


def _numbered(first: int, *rows: str) -> dict[str, int]:
    return {word: number for number, row in enumerate(rows, first) for word in row.split()}


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of the words, which tries the longest first."""
    return f"(?:{'|'.join(sorted(words, key=lambda word: (-len(word), word)))})"


WEEKDAYS = _numbered(0, *time.WEEKDAYS) | _numbered(
    0,
    "mon montag lundi lunes segunda segunda-feira lunedi maandag",
    "tue tues dienstag mardi martes terca terca-feira martedi dinsdag",
    "wed weds mittwoch mercredi miercoles quarta quarta-feira mercoledi woensdag",
    "thu thur thurs donnerstag jeudi jueves quinta quinta-feira giovedi donderdag",
    "fri freitag vendredi viernes sexta sexta-feira venerdi vrijdag",
    "sat samstag sonnabend samedi sabado sabato zaterdag",
    "sun sonntag dimanche domingo domenica zondag",
)
GERMAN_SHORT_WEEKDAYS = _numbered(0, "mo", "di", "mi", "do", "fr", "sa", "so")
MONTHS = _numbered(1, *time.MONTHS) | _numbered(
    1,
    "jan januar janner janvier janv enero janeiro gennaio januari",
    "feb februar fevrier fevr febrero fevereiro febbraio februari",
    "mar marz maerz mars marzo marco maart mrt",
    "apr avril abril aprile",
    "mai mayo maio maggio mei",
    "jun juni juin junio junho giugno",
    "jul juli juillet julio julho luglio",
    "aug aout agosto augustus",
    "sep sept septembre septiembre setembro settembre",
    "oct okt oktober octobre octubre outubro ottobre",
    "nov novembre noviembre novembro",
    "dec dez dezember decembre diciembre dezembro dicembre",
)
# These are names, or other words, as often.
LOOK_ALIKES = frozenset(
    {"mon", "wed", "sat", "sun", "segunda", "quarta", "quinta", "sexta", "domingo", "domenica"}
    | {"may", "mar", "mars", "marco", "mayo", "mai", "mei", "jan", "jun", "julio", "juli"}
)
NUMBERS = _numbered(
    1,
    "a an one ein eine einer einem einen un une una uno um uma een",
    "two couple zwei deux dos dois duas due twee",
    "three drei trois tres tre drie",
    "four vier quatre cuatro quatro quattro",
    "five funf cinq cinco cinque vijf",
    "six sechs seis sei zes",
    "seven sieben sept siete sete sette zeven",
    "eight acht huit ocho oito otto",
    "nine neun neuf nueve nove negen",
    "ten zehn dix diez dez dieci tien",
    "eleven",
    "twelve",
    "",
    "fourteen vierzehn veertien",
    "fifteen quinze quince quindici",
)
DAYS_AHEAD = {
    phrase: days
    for days, row in enumerate(
        (
            "today|tonight|tonite|2day|eod|cob|eob|this morning|this afternoon|this evening|"
            "this arvo|end of day|end of the day|end of play|close of business|close of play|heute|"
            "heute morgen|aujourd'hui|ce soir|cet apres-midi|hoy|esta noche|esta tarde|hoje|"
            "esta noite|oggi|stasera|vandaag|vanavond|vanmiddag",
            "tomorrow|tomorow|tommorow|tommorrow|tmrw|tmr|tmw|tmrow|tomoz|2moro|morgen|demain|"
            "manana|amanha|domani|domattina|morgenochtend|morgenmiddag|morgenavond",
            "day after tomorrow|day after tmrw|ubermorgen|uebermorgen|apres-demain|apres demain|"
            "pasado manana|depois de amanha|dopodomani|overmorgen",
        )
    )
    for phrase in row.split("|")
}
UNITS = {
    word: unit
    for unit, row in {
        "day": "day days d tag tage tagen jour jours dia dias giorno giorni dag dagen",
        "week": "week weeks wk wks w woche wochen semaine semaines semana semanas settimana "
        "settimane weken",
        "fortnight": "fortnight",
        "month": "month months mth mths mo monat monats monaten mois mes meses mese mesi maand "
        "maanden",
        "quarter": "quarter qtr quartal quartals trimestre kwartaal",
        "year": "year years yr jahr jahres jahren an ans annee ano anos anno anni jaar",
    }.items()
    for word in row.split()
}

THIS = r"(?:this coming|this|coming|diese[nrms]?|ce|cette|est[ae]|nest[ae]|quest[ao]|deze|dit)"
NEXT = r"(?:next|nxt|na?e?chste[nrms]?|kommende[nrms]?|proxim[ao]|prossim[ao]|volgende?)"
NEXT_BEHIND = r"(?:prochaine?|que viene|que vem|proxim[ao]|prossim[ao])"
WITHIN = (
    r"(?:in|within|in the next|within the next|innerhalb von|innerhalb|binnen|dans|sous|d'ici|en|"
    r"dentro de|em|daqui a|tra|fra|entro|over(?= \w+ (?:dag|wek|maand)))"
)
END_OF = r"(?:end of|end|ende|fin de|fin du|fin del|fin|finale?s? d[eo]l?|fim d[aeo]|fine|einde?)"
ARTICLE = r"(?:the|de[mnrs]?|zum|zur|l[ae]|el|del|al|il|[ao]|ao|d[ao]|dia|della|van|het)"
WEEKEND = r"(?:week-?end|w/e|wknd|wochenende|fin de semana|finde|fim de semana|fine settimana)"

# What stands before a date, and tells what kind of date it is.
BEFORE = r"(?:before|b4|vor|avant|antes|prima)"
DEADLINE = (
    rf"(?:{BEFORE}|by|due|until|till?|deadline|latest|no later than|closes|expires|bis|spatestens|"
    r"frist|d'ici|jusqu'au?|hasta|vence|ate|entro|voor|uiterlijk|tot)"
)
DAY_OF = r"(?:on|for|am|pour|para|per|na|no|op|le|el|il)"
NO_DEADLINE = (
    r"(?:last|past|previous|since|from|after|about|re|of|not|every|each|every other|dated|was|"
    r"was due|were due|discussed|agreed|met|sent|received|arrived|happened|mentioned|"
    r"letzte[nrms]?|vergangene[nrms]?|seit|vom|jede[nrms]?|guten|depuis|chaque|tous les|desde|"
    r"cada|todos los|todas? as|toda|ogni|scors[ao]|vorige?|afgelopen|sinds|elke|iedere)"
)
# And what stands behind one.
PAST_OR_REPEATED = r"(?:ago|last week|dernier|derniere|pasad[ao]|passad[ao]|scors[ao]|weekly)"
THING = (
    r"(?:floor|century|grade|year|time|attempt|draft|edition|round|place|row|street|st|ave|avenue|"
    r"party|birthday|anniversary|percentile|cups?|tsp|tbsp|inch|inches|mm|cm|km|kg|g|lbs?|oz|"
    r"miles?|hours?|hrs?|mins?|minutes|percent|euros?|people|stock|etage|uhr|piso)"
)
JOINER = (
    r"(?:at|and|or|so|if|to|for|with|when|then|but|as|because|otherwise|about|re|please|pls|latest|"
    r"am|pm|morning|afternoon|evening|eve|night|noon|lunchtime|eod|\d\d?(?::\d\d|[ap]m)|"
    r"und|um|an|bei|et|y|e|en)"
)
