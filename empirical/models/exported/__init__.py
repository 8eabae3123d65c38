"""A reader for `torch.export` files that runs none of their code.

`torch.export.load` unpickles weights, constants and sample inputs, passes shape strings to
`sympify`, looks up operators by any dotted name, and loads compiled libraries. Its modules then
`exec` stored guards, and source built from stored names. So it is not used: the graph is read as
JSON, the weights as raw bytes, and only listed tensor operators are called.
"""
