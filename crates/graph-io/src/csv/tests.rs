//! Files as people save them, and the values or messages that they give.

use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn read(file: impl AsRef<[u8]>) -> Result<Vec<(u64, Value)>, CsvError> {
    Reader::open(Cursor::new(file.as_ref()))?.collect()
}

fn vertices(file: impl AsRef<[u8]>) -> Vec<Vertex> {
    let vertex =
        |(_, value)| if let Value::Vertex(vertex) = value { Vertex::clone(&vertex) } else { panic!("an edge") };
    read(file).unwrap().into_iter().map(vertex).collect()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    read(file).unwrap_err().to_string()
}

/// The values that one column gives for these cells.
fn column(title: &str, cells: &[&str]) -> Result<Vec<Value>, String> {
    let rows: String = cells.iter().map(|cell| format!("1,\"{cell}\"\n")).collect();
    let file = format!("~id,{title}\n{rows}");
    read(&file).map_err(|error| error.to_string())?;
    Ok(vertices(&file).into_iter().flat_map(|vertex| vertex.properties).map(|property| property.value).collect())
}

fn text(text: &str) -> Value {
    Value::String(text.into())
}

const CLEAN: &str = "~id,~label,name:String,moons:Int\n1,planet,Earth,1\n2,planet,\"Mars, \"\"röd\"\"\",\n";

#[test]
fn a_vertex_row_gives_id_label_and_filled_cells() {
    let [earth, mars] = &vertices(CLEAN)[..] else { panic!("two rows") };
    assert_eq!((&earth.id, earth.label.as_str()), (&Value::Long(1), "planet"));
    let properties =
        |vertex: &Vertex| vertex.properties.iter().map(|it| (it.key.clone(), it.value.clone())).collect::<Vec<_>>();
    assert_eq!(properties(earth), [("name".into(), text("Earth")), ("moons".into(), Value::Int(1))]);
    assert_eq!(properties(mars), [("name".into(), text("Mars, \"röd\""))]);
}

#[test]
fn an_edge_needs_only_its_ends() {
    let [(2, Value::Edge(edge))] = &read("~to,~from,at:Int[]\n007,7,1;2").unwrap()[..] else { panic!("one edge") };
    assert_eq!((&edge.id, edge.label.as_str()), (&Value::Null, "edge"));
    assert_eq!((&edge.out_vertex.id, &edge.in_vertex.id), (&Value::Long(7), &text("007")));
    assert_eq!(edge.properties, [("at".into(), Value::List(Arc::new(vec![Value::Int(1), Value::Int(2)])))]);
}

#[test]
fn other_ways_of_saving_a_file_give_the_same_vertices() {
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("Mars{by}"), "Mars,");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let texts = [
        separated(";"),
        separated("\t"),
        separated("|"),
        separated(" , "),
        format!("sep=;\r\n{}", separated(";")),
        format!("\u{feff}{CLEAN}"),
        format!("Planets,,,\nExported today\n\n{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("\n2", "\n~id,~label,name:String,moons:Int\n2"),
        CLEAN.replace("~id,~label", "\"~ID\",~Label").replace(":Int", " : INT"),
        CLEAN.trim_end().to_owned(),
    ];
    let expected = format!("{:?}", vertices(CLEAN));
    for file in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        assert_eq!(format!("{:?}", vertices(&file)), expected, "{:?}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn ids_are_longs_only_if_the_whole_column_is_plain_integers() {
    let ids = |cells: &str| vertices(format!("~id\n{cells}")).into_iter().map(|vertex| vertex.id).collect::<Vec<_>>();
    assert_eq!(ids("0\n-5\n 12 "), [Value::Long(0), Value::Long(-5), Value::Long(12)]);
    assert_eq!(ids(&format!("{}x", "1\n".repeat(5000)))[0], text("1"));
    for odd in ["007", "+7", "-0", "7.0", "x", "9223372036854775808"] {
        assert_eq!(ids(&format!("1\n{odd}")), [text("1"), text(odd)]);
    }
}

#[test]
fn lines_are_counted_as_an_editor_counts_them() {
    for end in ["\n", "\r\n", "\r"] {
        let file = "title\n\n~id,note\n1,\"two\nlines\"\n\n2,x\n3,y".replace('\n', end);
        assert_eq!(read(file).unwrap().iter().map(|(line, _)| *line).collect::<Vec<_>>(), [4, 7, 8]);
    }
}

#[test]
fn arrays_split_at_semicolons() {
    assert_eq!(column("a:String[]", &[r"x; y\;z;x;"]).unwrap(), [text("x"), text("y;z")]);
    assert_eq!(column("a:Byte(list)[]", &["1;1"]).unwrap(), [Value::Byte(1), Value::Byte(1)]);
    assert_eq!(column(r"a\:b:String(single)", &[" x;y "]).unwrap(), [text(" x;y ")]);
}

#[test]
fn numbers_are_read_in_any_spelling_that_leaves_no_doubt() {
    for spelling in
        ["1234567", "+1234567", "1,234,567", "1.234.567", "1\u{a0}234\u{a0}567", "1234567.0", "1.234567E+06"]
    {
        assert_eq!(column("n:Int", &[spelling]), Ok(vec![Value::Int(1_234_567)]), "{spelling}");
    }
    for spelling in ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "\u{2212}1'234.50", "-1,2345E3"] {
        assert_eq!(column("n:Double", &[spelling]), Ok(vec![Value::Double(-1234.5)]), "{spelling}");
    }
    assert_eq!(column("n:Double", &["0,5", "1,234"]).unwrap(), [0.5, 1.234].map(Value::Double));
    assert_eq!(column("n:Double", &["1.234", "1,234"]).unwrap(), [1.234, 1234.0].map(Value::Double));
    assert_eq!(column("n:Float", &["NaN", "-Infinity"]).unwrap(), [f32::NAN, f32::NEG_INFINITY].map(Value::Float));
}

#[test]
fn dates_are_read_in_any_spelling_that_leaves_no_doubt() {
    let at = |time: &str| Ok(vec![Value::DateTime(time.parse().unwrap())]);
    for day in
        ["2024-03-31", "2024/3/31", "20240331", "31.03.2024", "3/31/2024", "31/3/2024", "31 Mar 2024", "March 31, 2024"]
    {
        assert_eq!(column("d:Date", &[day]), at("2024-03-31T00:00:00Z"), "{day}");
    }
    for time in ["2024-03-31T14:30", "2024-03-31 14:30:00 UTC", "3/31/2024 2:30 PM", "2024-03-31T14:30:00.000Z"] {
        assert_eq!(column("d:Date", &[time]), at("2024-03-31T14:30:00Z"), "{time}");
    }
    assert_eq!(column("d:Date", &["2024-03-31 14:30+02"]), at("2024-03-31T14:30:00+02:00"));
}

#[test]
fn other_rows_settle_a_doubtful_value() {
    assert_eq!(column("n:Double", &["695.700", "2.439,7"]).unwrap(), [695_700.0, 2439.7].map(Value::Double));
    assert_eq!(column("n:Double", &["695,700", "2,439.7"]).unwrap(), [695_700.0, 2439.7].map(Value::Double));
    assert_eq!(column("d:Date", &["05/09/1977", "16/07/1969"]), column("d:Date", &["1977-09-05", "1969-07-16"]));
    assert_eq!(column("d:Date", &["09/05/1977", "07/16/1969"]), column("d:Date", &["1977-09-05", "1969-07-16"]));
}

#[test]
fn a_point_is_presumed_to_be_decimal_unless_cells_end_in_semicolons() {
    assert_eq!(column("n:Double", &["695.700"]).unwrap(), [Value::Double(695.7)]);
    assert_eq!(column("n:Int", &["695,700"]).unwrap(), [Value::Int(695_700)]);
    assert!(refusal("~id;n:Double\n1;695.700").contains("write 695700"));
}

#[test]
fn a_doubtful_value_is_refused_with_its_place_and_a_fix() {
    assert_eq!(
        column("d:Date", &["01/02/2024"]).unwrap_err(),
        "line 2, column \"d:Date\": \"01/02/2024\" could be 2024-02-01 or 2024-01-02; write it like 2024-03-31 or \
         2024-03-31T14:30:00Z"
    );
    let cases: [(&str, &[&str], &str); 14] = [
        ("d:Date", &["31.03.24"], "not a date"),
        ("d:Date", &["45382"], "not a date"),
        ("n:Int", &["1.000"], "write 1000"),
        ("n:Double", &["1,234"], "write 1234"),
        ("d:Date", &["31/03/2024", "03/31/2024"], "the other way round"),
        ("n:Double", &["1.25", "0,5"], "use one throughout"),
        ("n:Double", &["1,23,4"], "not a number"),
        ("n:Int", &["N/A"], "not a number"),
        ("n:Int", &["2.5"], "not a whole number"),
        ("n:Int", &["1e-999999999"], "not a whole number"),
        ("n:Byte", &["128"], "does not fit the type Byte"),
        ("n:Float", &["1e39"], "does not fit the type Float"),
        ("n:Long", &["1.23457E+15"], "looks rounded"),
        ("b:Bool", &["maybe"], "true or false"),
    ];
    for (title, cells, expected) in cases {
        let message = column(title, cells).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    let cases: [(&[u8], &str, &str); 15] = [
        (b"", "line 1", "no header"),
        (b"id,label\n1,a", "line 1", "no header"),
        (b"1,a\n~id,~label", "line 1", "above the header on line 2"),
        (b"~label,x", "line 1", "no ~id"),
        (b"~id,~from", "line 1", "no ~to"),
        (b"~id,~lable", "line 1", "start with ~"),
        (b"~id,a:Text", "line 1", "not a type"),
        (b"~id,a,a:Int", "line 1", "same name"),
        (b"~id,a\n1,x\n2", "line 3", "this row has 1"),
        (b"~id,a\n1,x,y", "line 2", "\"y\" is left over"),
        (b"~id,a\n1,\"x\n2,y\n", "line 2", "never closed"),
        (b"~id,a\n1,\"x\n2,\"y\"\n", "line 2", "stray quote"),
        (b"~id,a\n1,caf\xe9", "line 2", "not UTF-8"),
        (b"~id,~label\nTotal,", "line 2", "empty"),
        (b"~id,~label\n1,a;b", "line 2", "several labels"),
    ];
    for (file, line, expected) in cases {
        let message = refusal(file);
        assert!(message.starts_with(line) && message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_quoted_text_comes_back(pieces in prop::collection::vec(prop::sample::select(&["\"", ",", " ", "\r", "\n", "é", "a"][..]), 1..400)) {
        let cell = pieces.concat();
        prop_assert_eq!(column("a", &[&cell.replace('"', "\"\"")]), Ok(vec![text(&cell)]));
    }

    #[test]
    fn any_cell_gives_a_value_or_names_its_line(pieces in prop::collection::vec(prop::sample::select(&["1", "000", ".", ",", "-", "e", " ", "é", "/", ":"][..]), 1..9)) {
        for title in ["a:Int", "a:Double", "a:Date"] {
            if let Err(message) = column(title, &[&pieces.concat()]) {
                prop_assert!(message.starts_with("line 2, column"), "{}", message);
            }
        }
    }
}
