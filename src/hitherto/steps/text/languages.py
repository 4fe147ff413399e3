"""The languages that text steps know, and their stop words."""

import re
from typing import NamedTuple

import Stemmer


class Language(NamedTuple):
    # The key of its list in stopwordsiso.
    code: str
    # Matches the negations in that list, which are not to be dropped.
    negations: str = ""


_SERBO_CROATIAN = (
    "ne|ni|bez|nit[ik]o?|ništa|nikad.*|nigdje|nije.*|nis[aimstu].*|neć.*|nema.*|nemoj.*"
)
LANGUAGES = {
    "afrikaans": Language("af", "nie|geen|nooit|niks"),
    "arabic": Language("ar", "[وف]?(لا|لم|لن|ليس.*|لست.*|لسن.*|غير|ما|دون|بدون|بلا|[أا]بدا.?)|كلا"),
    "armenian": Language("hy"),
    "basque": Language("eu", "ez"),
    "bengali": Language("bn", "না|নয়|নয়|নেই|নাই|হয়নি|ছাড়া|বিনা"),
    "breton": Language("br", "n|n'|ne|na|nag|ket|netra|nikun|nepell|hep|heb|ebet|biken|biskoazh"),
    "bulgarian": Language("bg", "не|ни|нито|без|няма.*|ни(що|кой|кога|къде|как)|недей"),
    "catalan": Language("ca", "no|ni|mai|res|cap|sense|tampoc|ningú|gens|pas"),
    "chinese": Language("zh", "不.?|没.?|无|非|未|别"),
    "croatian": Language("hr", _SERBO_CROATIAN),
    "czech": Language(
        "cs",
        "ne|ani|bez|beze|nic|nik(do|dy|de)|žádn.*|není|ne(js|byl|bud|m[aáěů]|chc|děl|sta|va).*",
    ),
    "danish": Language("da", "ikke|ej|nej|ingen|intet|aldrig|uden|hverken"),
    "dutch": Language("nl", "niet|niets|niks|geen|nee|neen|nooit|niemand|nergens|zonder|noch"),
    "english": Language("en"),
    "esperanto": Language("eo", "ne|nek|neni.*|sen"),
    "estonian": Language("et", "ei|ega|ära|mitte|pole.*|ilma"),
    "finnish": Language("fi", "ei|eikä|eivät|en|et|emme|ette|ellei.*|elle[nt].*|ettei|älä|ilman"),
    "french": Language(
        "fr", "n|ne|ni|non|pas|jamais|rien|personne|sans|aucune?s?|nul(le)?s?|guère"
    ),
    "galician": Language("gl", "non|nin|sen|nunca|nada|ningu.*"),
    "german": Language("de", "nicht|nichts|nein|kein.*|nie|niemals|niemand.*|nirgend.*|ohne|weder"),
    "greek": Language("el", "δεν?|μ[ηή]ν?|[οό]χι|ο[υύ]τε|μ[ηή]τε|ποτ[εέ]|χωρ[ιί][σς]|ο[υὐ][κχ]?"),
    "gujarati": Language("gu", "ન|ના|નથી|નહીં?|નહિ"),
    "hausa": Language("ha", "ba|ban"),
    "hebrew": Language("he", "[וש]?(לא|אין|אל|בלי|ללא)|מבלי|אף"),
    "hindi": Language("hi", "न|ना|नहीं|नहिं|मत|बिना"),
    "hungarian": Language("hu", "nem|ne|se|sem|sincs.*|nincs.*|soha.*|semmi.*|senki.*|nélkül.*"),
    "indonesian": Language("id", "tidak.*|tak|bukan.*|belum.*|jangan.*|tanpa|enggak.*"),
    "irish": Language("ga", "ní|níor|nach|ná|gan"),
    "italian": Language("it", "non|no|né|mai|niente|nulla|nessun.*|senza|neanche|nemmeno|neppure"),
    "japanese": Language("ja", "ない|なく|ず"),
    "korean": Language("ko", "안|못|아니|아무도"),
    "kurdish": Language("ku", "بێ|بەبێ"),
    "latin": Language("la", "non|ne|nec|neque|haud|sine"),
    "latvian": Language("lv", "ne|nē|nav|nedz|bez|nebūt"),
    "lithuanian": Language("lt", "ne|nei|nė|be|nėra"),
    "malay": Language("ms", "tidak.*|tak|bukan.*|belum.*|jangan.*|tanpa|tiada"),
    "marathi": Language("mr", "न|नाही"),
    "nepali": Language("ne"),
    "norwegian": Language("no", "ikke|ikkje|nei|ingen|ingi|inkje|aldri|uten|utan"),
    "persian": Language(
        "fa", "نه|بدون|ب[یي]|هرگز|ه[یي]چ.*|ن([یي]ست|م[یي]|دار|داشت|بود|با[یي]د|شد|کرد|كرد|خواه).*"
    ),
    "polish": Language("pl", "nie|ani|bez|nic|nigdy|nikt|żad.*|zad(en|n.*)"),
    "portuguese": Language("pt", "n[ãa]o|nem|nunca|jamais|nada|nenhum.*|ninguém|sem|tampouco"),
    "romanian": Language("ro", "nu|nici.*|nimic|nimeni|nicăieri|f[ăa]r[ăa]"),
    "russian": Language("ru", "не|нет|ни|без|нельзя|ни(когда|кто|чего|что|где|куда|как.*)"),
    "serbian": Language("sr"),
    "sesotho": Language("st", "ha|se"),
    "slovak": Language("sk", "nie|ani|bez|bezo|nič.*|nik(to|dy|de|oho|omu)?|žiad.*"),
    "slovenian": Language("sl", "ne|ni|niti|brez|nič.*|nikoli|nihče|noben.*|nis[aemost].*"),
    "somali": Language("so"),
    "spanish": Language("es", "no|ni|nunca|jamás|nada|nadie|ning[uú]n.*|sin|tampoco"),
    "swahili": Language("sw", "bila"),
    "swedish": Language("sv", "inte|ej|icke|nej|ingen.*|inget|inga|aldrig|utan|varken"),
    "tagalog": Language("tl", "hindi|huwag|walang"),
    "tamil": Language("ta"),
    "thai": Language("th", "ไม่"),
    "turkish": Language("tr", "değil.*|yok|hayır|hiç.*|asla|olma(dı.*|yan|z|sa)"),
    "ukrainian": Language("uk", "не|ні|без|нема.*|ні(коли|хто|чого|що|де|куди)"),
    "urdu": Language("ur", "نہ|نہیں|مت|بغیر"),
    "vietnamese": Language("vi", "không|chưa|chẳng|chả|đừng"),
    "yiddish": Language("yi"),
    "yoruba": Language("yo", "kò|kì"),
    "zulu": Language("zu"),
}
# Older stemmers, which Snowball keeps under names of their own.
LANGUAGES |= {"porter": LANGUAGES["english"], "dutch_porter": LANGUAGES["dutch"]}
STEMMERS = frozenset(Stemmer.algorithms())
LANGUAGES |= {name: Language("") for name in STEMMERS - LANGUAGES.keys()}

# These join a short function word to the next with an apostrophe, as in "l'eau".
ELIDING = frozenset({"catalan", "french", "italian"})

# Articles, pronouns, auxiliaries, conjunctions and the prepositions that carry least meaning.
_ENGLISH = """
    a an the this that these those each every either both some any such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how there here
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
    and or but if because as while whether although though than then so also too very
    of to in on at by for from with into onto upon about through during between among via per
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll
    she's she'd she'll it's it'd it'll they're they've they'd they'll
    that's there's here's who's what's let's s ll ve
"""


def usual_stop_words(language: str) -> list[str]:
    """A language's stop list without its negations; empty where there is none."""
    code, negations = LANGUAGES[language]
    if code == "en":
        return _ENGLISH.split()
    import stopwordsiso

    return [word for word in stopwordsiso.stopwords(code) if not re.fullmatch(negations, word)]
