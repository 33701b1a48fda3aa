//! What a search returns.

use yanus_index_vector::*;

use crate::model::*;

#[tokio::test]
async fn scores_follow_their_formulas() {
    let expected = [0.6, 1.0 / (1.0 + 17f64.sqrt()), 1.0 / 6.0, 6.0];
    for (distance, score) in Distance::ALL.into_iter().zip(expected) {
        let backend = Model::filled(LOCAL, 0).await.backend;
        let mut model = Model::on(backend, VectorSpace::new(2, distance).unwrap(), options());
        model.commit(vec![Document::new(5, vec![3.0, 4.0])]).await;
        assert_same(&model.search(&Search::new(&vec![2.0, 0.0], 3)).await, &[Hit { document: 5, score }]);
    }
}

#[tokio::test]
async fn each_distance_is_exact_while_small_and_then_approximate() {
    for distance in Distance::ALL {
        let mut model = Model::new(LOCAL, distance, options()).await;
        model.insert(0..64).await;
        model.settle().await;
        assert_eq!(model.size().await.partitions, 0);
        assert_eq!(model.recall(Filter::All, |_| true).await, 1.0);

        model.insert(64..700).await;
        model.settle().await;
        let size = model.size().await;
        assert!(size.partitions > 14 && size.packed_vectors == 700 && size.pending_documents == 0, "{size:?}");
        model.assert_recall().await;
        model.assert_holds_all().await;
    }
}

#[tokio::test]
async fn a_small_effort_reads_few_partitions_and_finds_the_near_ones() {
    let mut model = Model::filled(REMOTE, 1500).await;
    let cold = model.peer(options());
    let partitions = cold.size().await.partitions as u64;
    let query = model.vector();
    model.backend.take_counts();
    let hits = cold.search(&Search { effort: 0.08, ..Search::new(&query, 1) }).await;
    assert!(model.backend.take_counts().cells < partitions / 2);
    assert_same(&hits, &model.truth(&query, |_| true)[..1]);
}

#[tokio::test]
async fn offset_and_minimum_score_cut_the_ranking() {
    let mut model = Model::filled(LOCAL, 300).await;
    model.insert(300..320).await;
    let query = model.vector();
    let truth = model.truth(&query, |_| true);
    let min_score = Some((truth[6].score + truth[7].score) / 2.0);
    for exact in [true, false] {
        let search = Search { exact, effort: 4.0, offset: 3, ..Search::new(&query, 5) };
        assert_same(&model.search(&search).await, &truth[3..8]);
        assert_same(&model.search(&Search { min_score, ..search }).await, &truth[3..7]);
        assert_same(&model.search(&Search { offset: 318, ..search }).await, &truth[318..]);
        assert_same(&model.search(&Search { offset: usize::MAX, ..search }).await, &[]);
        assert_same(&model.search(&Search { k: 0, ..search }).await, &[]);
    }
}

#[tokio::test]
async fn filters_apply_before_the_hits_are_chosen() {
    let mut model = Model::filled(LOCAL, 900).await;
    // These are far from every query, so a search has to go well beyond the nearest partitions.
    let far =
        (1000..1300).map(|number| Document::new(number, model.vector().iter().map(|x| x - 9.0).collect())).collect();
    model.commit(far).await;
    model.settle().await;
    model.insert(900..930).await;
    let filters: [fn(u64) -> bool; 4] = [|n| n % 2 == 0, |n| n % 40 == 0, |n| n % 301 == 0, |n| n >= 1000];
    for keep in filters {
        let allowed: Vec<u64> = (0..1400).filter(|&number| keep(number)).collect();
        for filter in [Filter::Ask, Filter::Among(&allowed)] {
            let recall = model.recall(filter, keep).await;
            assert!(recall >= 0.95, "recall {recall} among {}", allowed.len());
        }
    }
    for filter in [Filter::Ask, Filter::Among(&[])] {
        model.recall(filter, |_| false).await;
    }
}

#[tokio::test]
async fn a_document_scores_as_its_best_vector_and_comes_once() {
    let mut model = Model::filled(LOCAL, 0).await;
    let mut documents: Vec<_> =
        (0..60).map(|number| Document { number, items: (0..4).map(|_| model.vector()).collect() }).collect();
    documents.extend((60..70).map(|number| Document { number, items: vec![model.vector(); 50] }));
    model.commit(documents).await;
    model.assert_holds_all().await;
    model.settle().await;
    assert_eq!(model.size().await.packed_vectors, 740);
    model.assert_holds_all().await;
    model.assert_recall().await;
}

#[tokio::test]
async fn tight_clusters_far_from_the_origin_keep_their_recall() {
    let backend = Model::filled(LOCAL, 0).await.backend;
    let mut model = Model::on(backend, VectorSpace::new(2, Distance::Euclidean).unwrap(), options());
    let mut random = fastrand::Rng::with_seed(3);
    let mut place = || vec![55.75 + random.f32() / 100.0, 37.61 + random.f32() / 100.0];
    model.commit((0..500).map(|number| Document::new(number, place())).collect()).await;
    model.settle().await;
    for query in (0..10).map(|_| place()) {
        assert_same(&model.search(&Search::new(&query, 5)).await, &model.truth(&query, |_| true)[..5]);
    }
}

#[tokio::test]
async fn the_cache_is_bounded_and_changes_no_answer() {
    let mut model = Model::filled(REMOTE, 500).await;
    let starved = model.peer(VectorOptions { cache_bytes: 20_000, ..options() });
    for _ in 0..10 {
        let query = model.vector();
        let search = Search::new(&query, 10);
        model.search(&search).await;
        assert_eq!(model.search(&search).await, starved.search(&search).await);
    }
    assert!((1..=20_000).contains(&starved.engine.cached_bytes()) && model.engine.cached_bytes() > 40_000);
}
