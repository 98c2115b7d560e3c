name: ray  # worker processes: in a Ray cluster of yours, or else in a new one on loopback
address: null  # HOST:PORT of a cluster's head, or auto; null takes RAY_ADDRESS, if that is set
fallback: true  # use local if a new cluster cannot start; typing backend=ray turns this off
timeout: 120  # the seconds that one episode may take, in your own code or in Gymnasium
