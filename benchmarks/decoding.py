"""How many short files the encoding library reads right, by the list that it may choose from."""

from collections.abc import Iterator, Sequence

import chardet
import pandas as pd

from tfs_core.files.decoding import ENCODINGS

_WESTERN = (
    "Süd|Müller|Größe|café|Besançon|élevé|São Paulo|não|año|Málaga|Århus|Tromsø|Malmö|città|Zoë|"
    "µg/l|°C|£5|12 €|m²|O’Neil|“mild”|10–20|±2|©|Ísafjörður|naïve|Genève|œdème|1\xa0250|½|sí"
)
_WORDS = {
    "cp1252": _WESTERN.split("|"),
    "cp1250": ["Łódź", "zdrowy mężczyzna", "Plzeň", "žádná léčba"],
    "cp1251": ["Больница", "здоровый пациент", "да", "Москва"],
    "cp1253": ["Αθήνα", "υγιής ασθενής"],
    "cp1254": ["İstanbul", "sağlıklı kadın"],
    "cp1255": ["ירושלים", "חולה בריא"],
    "cp1256": ["القاهرة", "مريض سليم"],
    "cp932": ["東京クリニック", "テスト"],
    "gbk": ["北京医院", "健康的病人"],
    "cp949": ["서울 병원", "건강한 환자"],
    "big5": ["臺北醫院", "健康的病人"],
}


def files() -> Iterator[tuple[str, str, str]]:
    """Group, text and encoding. Each file holds one word that is not ASCII, in one of 3 places."""
    for legacy, words in _WORDS.items():
        for word in words:
            for text in (
                f"age,ward,sick\n61,{word},yes\n47,Nord,no\n",
                f"id;{word};y\n" + "".join(f"{n};{n * 3.7:.1f};{n % 2}\n" for n in range(20)),
                "n,word\n" + "".join(f"{n},{word if n % 2 else 'other'}\n" for n in range(30)),
            ):
                yield "Windows-1252" if legacy == "cp1252" else "other code pages", text, legacy
                for encoding in ("utf-8", "utf-16", "utf-16-le"):
                    yield "UTF-8 and UTF-16", text, encoding


def _is_right(text: str, encoding: str, allowed: Sequence[str] | None) -> bool:
    content = text.encode(encoding)
    guess = chardet.detect(content, include_encodings=allowed)["encoding"]
    return guess is not None and content.decode(guess, "replace") == text


def run(quick: bool = False) -> pd.DataFrame:
    lists = {
        "ours": ENCODINGS,
        "ours and Cyrillic": (*ENCODINGS, "cp1251"),
        "ours and Chinese, Japanese, Korean": (*ENCODINGS, "gb18030", "big5", "cp932", "cp949"),
        "ours and Central European": (*ENCODINGS, "cp1250"),
        "all that it knows": None,
    }
    trials = pd.DataFrame(
        {"list": name, "files": group, "right": _is_right(text, encoding, allowed)}
        for name, allowed in lists.items()
        for group, text, encoding in list(files())[:: 5 if quick else 1]
    )
    counts = trials.groupby(["list", "files"], sort=False)["right"]
    return counts.agg(lambda right: f"{right.sum()} of {len(right)}").unstack(sort=False)
