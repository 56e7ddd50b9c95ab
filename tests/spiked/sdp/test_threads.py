from threadpoolctl import threadpool_info, threadpool_limits

from spikelab.spiked.sdp import threads


def test_the_limit_lasts_until_the_last_of_overlapping_solves_ends():
    def counts():
        return {library["num_threads"] for library in threads._controller.select(user_api="blas").info()}

    with threadpool_limits(2):
        before = threadpool_info()
        first, second = threads.one_blas_thread(), threads.one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() <= {1}
        assert threadpool_info() == before
