//! Bad input and damaged cells get errors.

use yanus_index_vector::*;
use yanus_kv_spi::{Access, CellAddress, Store};

use crate::model::*;

#[tokio::test]
async fn a_bad_vector_is_refused_and_nothing_of_its_batch_is_written() {
    let mut model = Model::filled(LOCAL, 0).await;
    let with = |number| [vec![1.0; DIMENSION - 1], vec![number]].concat();
    for (vector, reason) in [
        (vec![1.0; 3], "has 3 numbers, and the index takes 20"),
        (with(f32::NAN), "NaN at position 19"),
        (with(f32::INFINITY), "inf at position 19"),
        (with(-1e30), "-1e30 at position 19"),
        (vec![0.0; DIMENSION], "zeros"),
    ] {
        let documents = [Document::new(1, model.vector()), Document::new(2, vector.clone())];
        let mut transaction = model.begin(Access::ReadWrite).await;
        let put = model.index.put(&mut transaction, &documents).await.unwrap_err();
        let search = model.index.search(&mut transaction, &Search::new(&vector, 1)).await.unwrap_err();
        for error in [put, search, model.index.check(&vector).unwrap_err()] {
            assert!(error.to_string().contains(reason), "{error}");
        }
        transaction.commit().await.unwrap();
    }
    assert_eq!(model.cells().await, []);
}

#[tokio::test]
async fn extreme_but_valid_vectors_are_found() {
    for (distance, scale) in [(Distance::Cosine, 1e-30), (Distance::Euclidean, 5e14), (Distance::InnerProduct, 0.0)] {
        let mut model = Model::new(LOCAL, distance, options()).await;
        let scaled = |number| Document::new(number, model.vector().iter().map(|x| x * scale).collect());
        let documents = (0..150).map(scaled).collect();
        model.commit(documents).await;
        model.settle().await;
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn bad_definitions_and_searches_are_refused() {
    assert!(VectorSpace::new(0, Distance::Cosine).is_err());
    assert!(VectorSpace::new(MAX_DIMENSION + 1, Distance::Cosine).is_err());
    assert_eq!("INNER_PRODUCT".parse::<Distance>().unwrap(), Distance::InnerProduct);
    assert!("dot".parse::<Distance>().unwrap_err().to_string().contains("use cosine, euclidean"));

    let mut model = Model::filled(LOCAL, 3).await;
    assert!(model.engine.index(7, VectorSpace::new(3, Distance::Cosine).unwrap()).is_err());
    let query = model.vector();
    let good = Search::new(&query, 1);
    let unordered = Filter::Among(&[2, 1]);
    for bad in [
        Search { effort: 0.0, ..good },
        Search { min_score: Some(f64::NAN), ..good },
        Search { filter: unordered, ..good },
    ] {
        let outcome = model.index.search(&mut model.begin(Access::ReadOnly).await, &bad).await;
        assert!(matches!(outcome, Err(IndexError::Invalid(_))), "{bad:?}");
    }
}

#[tokio::test]
async fn a_damaged_head_listing_vector_or_block_fails_the_search_for_good() {
    for kind in [1, 2, 4, 5] {
        let mut model = Model::filled(LOCAL, 100).await;
        let cell = model.cells().await.into_iter().find(|cell| cell.key[2] == kind && cell.value.len() > 2).unwrap();
        let mut transaction = model.begin(Access::ReadWrite).await;
        let address = CellAddress { store: Store::Index, key: cell.key, column: cell.column };
        transaction.put(address, cell.value.slice(..cell.value.len() - 1)).unwrap();
        transaction.commit().await.unwrap();

        let query = model.vector();
        let search = Search { exact: true, ..Search::new(&query, 1) };
        let error =
            model.peer(options()).index.search(&mut model.begin(Access::ReadOnly).await, &search).await.unwrap_err();
        assert!(error.to_string().contains("damaged"), "{kind}: {error}");
    }
}
