//! A Redis lock in Redisson's layout, and a facade that ties it to a database commit.
