"""The names of days and months, spelled as Obsidian puts them into the names of files."""

from collections.abc import Mapping
from typing import NamedTuple

from openbrain.domain.time import MONTHS, WEEKDAYS


class Locale(NamedTuple):
    """Each field has its names with spaces between. A week starts on Monday."""

    days: str
    short_days: str
    shortest_days: str
    months: str
    short_months: str
    ordinal: str = "."  # What follows the number of a day.
    other_ordinals: Mapping[int, str] = {}
    months_after_a_day: str = ""  # If they are declined.


def _numbered(sign: str) -> str:
    return " ".join(f"{month}{sign}" for month in range(1, 13))


def _cut(names: tuple[str, ...], length: int | None = None) -> str:
    return " ".join(name[:length].title() for name in names)


ENGLISH = Locale(
    _cut(WEEKDAYS),
    _cut(WEEKDAYS, 3),
    _cut(WEEKDAYS, 2),
    _cut(MONTHS),
    _cut(MONTHS, 3),
    "th",
    {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"},
)
LOCALES = {
    "en": ENGLISH,
    "de": Locale(
        "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
        "Mo. Di. Mi. Do. Fr. Sa. So.",
        "Mo Di Mi Do Fr Sa So",
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Jan. Feb. März Apr. Mai Juni Juli Aug. Sep. Okt. Nov. Dez.",
    ),
    "fr": Locale(
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        "lun. mar. mer. jeu. ven. sam. dim.",
        "lu ma me je ve sa di",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "",
        {1: "er"},
    ),
    "es": Locale(
        "lunes martes miércoles jueves viernes sábado domingo",
        "lun. mar. mié. jue. vie. sáb. dom.",
        "lu ma mi ju vi sá do",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "ene. feb. mar. abr. may. jun. jul. ago. sep. oct. nov. dic.",
        "º",
    ),
    "pt-br": Locale(
        "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
        "seg ter qua qui sex sáb dom",
        "2ª 3ª 4ª 5ª 6ª sá do",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "jan fev mar abr mai jun jul ago set out nov dez",
        "º",
    ),
    "it": Locale(
        "lunedì martedì mercoledì giovedì venerdì sabato domenica",
        "lun mar mer gio ven sab dom",
        "lu ma me gi ve sa do",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
        "dicembre",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "º",
    ),
    "nl": Locale(
        "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        "ma. di. wo. do. vr. za. zo.",
        "ma di wo do vr za zo",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "jan. feb. mrt. apr. mei jun. jul. aug. sep. okt. nov. dec.",
        "de",
        dict.fromkeys((1, 8, *range(20, 32)), "ste"),
    ),
    "sv": Locale(
        "måndag tisdag onsdag torsdag fredag lördag söndag",
        "mån tis ons tor fre lör sön",
        "må ti on to fr lö sö",
        "januari februari mars april maj juni juli augusti september oktober november december",
        "jan feb mar apr maj jun jul aug sep okt nov dec",
        ":e",
        dict.fromkeys((1, 2, 21, 22, 31), ":a"),
    ),
    "da": Locale(
        "mandag tirsdag onsdag torsdag fredag lørdag søndag",
        "man tir ons tor fre lør søn",
        "ma ti on to fr lø sø",
        "januar februar marts april maj juni juli august september oktober november december",
        "jan feb mar apr maj jun jul aug sep okt nov dec",
    ),
    "pl": Locale(
        "poniedziałek wtorek środa czwartek piątek sobota niedziela",
        "pon wt śr czw pt sob ndz",
        "Pn Wt Śr Cz Pt So Nd",
        "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad "
        "grudzień",
        "sty lut mar kwi maj cze lip sie wrz paź lis gru",
        months_after_a_day="stycznia lutego marca kwietnia maja czerwca lipca sierpnia "
        "września października listopada grudnia",
    ),
    "ru": Locale(
        "понедельник вторник среда четверг пятница суббота воскресенье",
        "пн вт ср чт пт сб вс",
        "пн вт ср чт пт сб вс",
        "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
        "янв. февр. март апр. май июнь июль авг. сент. окт. нояб. дек.",
        "-го",
        months_after_a_day="января февраля марта апреля мая июня июля августа "
        "сентября октября ноября декабря",
    ),
    "zh": Locale(
        "星期一 星期二 星期三 星期四 星期五 星期六 星期日",
        "周一 周二 周三 周四 周五 周六 周日",
        "一 二 三 四 五 六 日",
        "一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月",
        _numbered("月"),
        "日",
    ),
    "ja": Locale(
        "月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日",
        "月 火 水 木 金 土 日",
        "月 火 水 木 金 土 日",
        _numbered("月"),
        _numbered("月"),
        "日",
    ),
    "ko": Locale(
        "월요일 화요일 수요일 목요일 금요일 토요일 일요일",
        "월 화 수 목 금 토 일",
        "월 화 수 목 금 토 일",
        _numbered("월"),
        _numbered("월"),
        "일",
    ),
}
LOCALES["pt"] = LOCALES["pt-br"]._replace(
    days="Segunda-feira Terça-feira Quarta-feira Quinta-feira Sexta-feira Sábado Domingo",
    short_days="Seg Ter Qua Qui Sex Sáb Dom",
)
