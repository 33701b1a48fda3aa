//! The stored bytes of elements are a promise, so they are pinned here.

use yanus_graph_codec::layout::{
    Area, EdgeRecord, ElementKind, Layout, Place, StampedLink, StoredProperty, VertexColumn, VertexHead, generated_id,
};
use yanus_graph_codec::{EdgeNumber, EdgeRef, Id, KeyId, LabelId, Value, VertexNumber, varint};

const LOCAL: Layout = Layout { spread: false };

fn shown(cells: &mut Vec<String>) -> impl FnMut(Place<'_>) {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    move |place| {
        let area = if place.area == Area::Index { "index" } else { "elements" };
        cells.push(format!("{area} {}/{}={}", hex(place.key), hex(place.column), hex(place.value)));
    }
}

fn edge(id: Id) -> EdgeRecord {
    let edge = EdgeRef::new(EdgeNumber(9), LabelId(4), VertexNumber(7), VertexNumber(300));
    EdgeRecord {
        edge,
        id,
        created: 32,
        updated: None,
        expires: None,
        unidirected: false,
        fields: vec![(KeyId(5), Value::Bool(true))],
    }
}

#[test]
fn elements_have_these_cells() {
    let mut cells = Vec::new();
    let head = VertexHead { id: Id::from("a"), label: LabelId(2), created: 16, expires: None };
    let property = StoredProperty {
        key: KeyId(3),
        position: 1,
        id: generated_id(8),
        value: Value::Int(1),
        expires: None,
        fields: Vec::new(),
    };
    LOCAL.vertex_cells(VertexNumber(7), &head, shown(&mut cells)).unwrap();
    LOCAL.property_cell(VertexNumber(7), &property, shown(&mut cells)).unwrap();
    LOCAL.edge_cells(&edge(generated_id(9)), shown(&mut cells)).unwrap();
    let expiring = EdgeRecord { updated: Some(48), expires: Some(64), unidirected: true, ..edge(generated_id(9)) };
    LOCAL.edge_cells(&expiring, shown(&mut cells)).unwrap();
    Layout { spread: true }.property_cell(VertexNumber(7), &property, shown(&mut cells)).unwrap();
    let expected = [
        "elements 0107/01=0102100c0161",
        "index 030000/07=",
        "index 030200/07=",
        "index 010c0161/=07",
        "elements 0107/030301=00080502",
        "elements 0209/07=000407f9012c200502",
        "elements 0107/04042009=f9012c",
        "elements 01f9012c/05042009=07",
        "elements 0107/06f9012c0409=",
        "elements 0209/07=ff40060407f9012c20300502",
        "elements 0107/04042009=ff40f9012c",
        "elements 01f9012c/0809=ff40",
        "elements 0107/06f9012c0409=ff40",
        "elements 869e0107/030301=00080502",
    ];
    assert_eq!(cells, expected);
}

#[test]
fn records_come_back_whole() {
    for id in [generated_id(9), generated_id(10), Id::Long(-1), Id::from("")] {
        let (record, mut bytes) = (edge(id), Vec::new());
        record.put(&mut bytes).unwrap();
        assert_eq!(EdgeRecord::decode(&bytes, EdgeNumber(9)).unwrap(), record);
        bytes[0] |= 8;
        assert!(EdgeRecord::decode(&bytes, EdgeNumber(9)).is_err(), "an unknown flag must be refused");
    }
}

#[test]
fn varints_order_like_their_values() {
    let values: Vec<u64> = (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([247, 248, u64::MAX]).collect();
    let encode = |value| {
        let mut bytes = Vec::new();
        varint::put(&mut bytes, value);
        bytes
    };
    for &a in &values {
        assert_eq!(varint::take(&mut encode(a).as_slice()), Ok(a));
        values.iter().for_each(|&b| assert_eq!(encode(a).cmp(&encode(b)), a.cmp(&b)));
    }
}

#[test]
fn rising_numbers_spread_evenly_over_first_bytes() {
    let mut shards = [0; 16];
    for number in 0..16_000 {
        let mut key = Vec::new();
        Layout { spread: true }.put_row_key(&mut key, ElementKind::Vertex, number);
        assert_eq!(Layout { spread: true }.decode_row_key(&key), Ok((ElementKind::Vertex, number)));
        shards[usize::from(key[0] >> 4)] += 1;
    }
    assert!(shards.iter().all(|count| (900..1100).contains(count)), "{shards:?}");
}

#[test]
fn every_cut_of_a_cell_is_an_error_or_a_value_but_no_panic() {
    let mut refused = 0;
    let check = |place: Place<'_>| {
        for bytes in [place.key, place.column, place.value] {
            for cut in (0..bytes.len()).map(|length| &bytes[..length]) {
                let errors = [
                    EdgeRecord::decode(cut, EdgeNumber(9)).is_err(),
                    VertexHead::decode(cut, VertexNumber(7)).is_err(),
                    StoredProperty::decode(cut, KeyId(1), 0).is_err(),
                    VertexColumn::decode(cut).is_err(),
                    StampedLink::decode(cut, cut).is_err(),
                    LOCAL.decode_row_key(cut).is_err(),
                    LOCAL.decode_index_key(cut).is_err(),
                ];
                refused += errors.into_iter().filter(|&error| error).count();
            }
        }
    };
    LOCAL.edge_cells(&edge(Id::from("an id")), check).unwrap();
    assert!(refused > 200, "{refused}");
}
