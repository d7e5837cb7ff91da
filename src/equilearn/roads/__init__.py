"""Road networks: their routes, the routing game and the equilibrium solver."""
