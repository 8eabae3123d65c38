"""What a generator minimises: a critic's estimate of a divergence, or a distance on minibatches."""
