from openbrain.search.tables import spelled_out

TEXT = "Prices:\n| Fruit | Price |\n| --- | --- |\n| Pear | €4 |\n| Fig | €9 |\nAsk Ana."


def test_rows_are_read_with_their_columns_and_map_back_to_the_passage():
    shown = spelled_out(TEXT, TEXT)

    assert shown.text == "Prices:\nFruit: Pear; Price: €4.\nFruit: Fig; Price: €9.\nAsk Ana."
    for here, there in (("Prices", "Prices"), ("€9", "Fig |"), ("Ana", "Ana")):
        assert shown.in_passage(shown.text.index(here)) == TEXT.index(there)


def test_a_passage_that_starts_inside_a_table_gets_its_head():
    assert spelled_out("| Fig | €9 |\nAsk Ana.", TEXT).text == "Fruit: Fig; Price: €9.\nAsk Ana."
