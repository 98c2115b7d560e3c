name: neat  # nodes and links as the genome lists them; algo=neat brings it
max_nodes: 32  # set by algo.max_nodes
max_links: null  # set by algo.max_links
recurrent: false  # set by algo.recurrent
output: identity  # set by algo.output
bias: true  # whether links from the bias are allowed
