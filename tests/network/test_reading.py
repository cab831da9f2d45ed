"""Each format, as people save it, gives the right graph or a message with the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

import clsverify as cv
from clsverify.network.graph import as_network
from clsverify.network.io import delimited, source
from clsverify.network.io.reading import read_pairs

DATA = Path(__file__).parents[3] / "shared" / "data"
INPUTS = Path(__file__).parent / "data" / "inputs"
KITE = {("1", "2"), ("2", "3"), ("1", "3"), ("3", "4")}
NAMED = {("ann", "bob"), ("bob", "cy"), ("ann", "cy"), ("cy", "dee")}


def edges(network):
    names = network.names
    return {tuple(sorted((names[a], names[b]))) for a, b in cv.edge_list(network.adjacency)}


@pytest.fixture
def read(tmp_path):
    def from_content(content, **options):
        path = tmp_path / "network"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return cv.read_network(path, **options)

    return from_content


@pytest.mark.skipif(not DATA.is_dir(), reason="the public networks are not beside the checkout")
def test_public_networks_have_their_published_sizes():
    sources = pd.read_csv(DATA / "sources.tsv", sep="\t").query("file.str.startswith('graphs')")
    assert len(sources) > 10
    for row in sources.itertuples():
        whole = cv.read_network(DATA / row.file)
        part = whole.largest_component()
        sizes = whole.nodes, whole.edges, part.nodes, part.edges
        assert sizes == (row.nodes, row.edges, row.lcc_nodes, row.lcc_edges), row.file


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 1\n3 4",
        "\ufeff1,2\r\n\r\n2,3\r\n3,1\r\n,\r\n3,4\r\n",
        "1 2\r2 3\r3 1\r3 4\r",
        "# Nodes: 4\n# FromNodeId\tToNodeId\n1\t2\n2 3\n3\t1\n3\t4\n",
        "#from to\n1 2\n#2 4\n2 3 # a remark\n3 1\n3 4\n",
        "% sym posweighted\n% 4 4 4\n1 2 1\n2 3 5\n3 1 1\n3 4 1\n",
        "1 2 0,5\n2 3 1,5\n3 1 2\n3 4 1,5\n",
        "1;2;0,5\n2;3;1,5\n3;1;2\n3;4;1,5\n",
        "1 2 {}\n2 3 {'weight': 4, 'kind': 'a'}\n3 1 {}\n3 4 {}\n",
        "u v\n1 2\n2 3\n3 1\n3 4\n",
        "Who knows whom in 2020\n1 2\n2 3\n3 1\n3 4\n",
        "My network,,\n,,\nId,Target,Source\n7,1,2\n8,2,3\n9,3,1\n10,3,4\n",
        ",u,v\n0,1,2\n1,2,3\n2,3,1\n3,3,4\n",
        '"V1" "V2"\n"1" 1 2\n"2" 2 3\n"3" 3 1\n"4" 3 4\n',
        "sep=;\nfrom;to\n1;2\n2;3\nfrom;to\n3;1\n3;4\n",
        "source,target,weight\n1,2,1\n2,3,2\n1,4,0\n3,1,\n3,4,-1\n",
        "4 4\n1 2 1\n2 3 1\n3 1 1\n3 4 1\n",
        "4 4 4\n1 2\n2 3\n3 1\n3 4\n",
        "4 7\n1 2\n2 3\n3 1\n3 4\n2 1\n3 2\n4 3\n",
        "0 1 1 0\n1 0 1 0\n1 1 0 1\n0 0 1 0\n",
        "1,2,3,4\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
        "id,1,2,3,4\n1,0,1,1,0\n2,1,0,1,0\n3,1,1,0,1\n4,0,0,1,0\n",
        "%MatrixMarket matrix coordinate real general\n4 4 5\n1 2 1\n2 3 1\n3 1 1\n3 4 2\n1 4 0\n",
        "*Vertices 4\n*Arcs\n1 2\n*Edgeslist\n3 1 2 4",
        '% a note\n*Network a\n*vertices 4\n1 "1" 0.1 0.2 ic Red\n*Edges :1 "x"\n1 2 1 l "a: b"\n'
        "*Arcs\n2: 2 3 1 [1-*]\n*Matrix\n0 0 1 0\n0 0 0 0\n0 0 0 1 0 0 0 0\n"
        "*Vector v\n*Vertices 4\n3\n1\n2\n2\n",
        "DL N=4 NM=2\nFORMAT = LOWERHALF DIAGONAL ABSENT\nLEVEL LABELS:\na\nb\nDATA:\n"
        "1\n0 1\n0 0 0\n0\n2 0\n0 0 1\n",
        "dl n 4 format=nodelist1\ndata:\n1 2 3\n3 2 4\n",
        "dl n=4 format=edgelist1 data:\n1,2,1\n2,3,4\n3,1\n3,4,1\n1,4,0\n",
        "Flights from Oslo to Rome\n1 2\n2 3\n3 1\n3 4\n",
        "% asym multisigned\n1 2 0\n2 3 -1\n3 1 1\n3 4 0\n",
        "% sym dynamic\n1 4 -1 9\n4 1 +1 1\n1 2 1 1\n2 1 -1 2\n1 2 1 3\n2 3 1 1\n3 1 1 1\n3 4 1 1",
        "# source, target, weight\n1,2,1\n2,3,2\n1,4,0\n3,1,1\n3,4,1\n",
        "%%MatrixMarket matrix coordinate integer general\n4 4 4\n1 2 .5\n2 3 1\n3 1 1\n3 4 2 ",
        "0\n1 0\n1 1 0\n0 0 0.5 0\n",
        "0 2 3 0\n2 0 5 0\n3 5 0 7\n0 0 7 0\n",
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ]\n"
        + "".join(f"edge [ source {a} target {b} ]" for a, b in [*KITE, (2, 1)])
        + "]",
    ],
)
def test_numbered_nodes(read, text):
    for content in (text, gzip.compress(text.encode())):
        network = read(content)
        assert (edges(network), network.nodes) == (KITE, 4)


@pytest.mark.parametrize(
    "text",
    [
        "ann bob\nbob cy\ncy ann\ncy dee\n",
        "ann, bob\nbob, cy\ncy, ann\ncy, dee\n",
        "SOURCE|TARGET\nann|bob\nbob|cy\ncy|ann\ncy|dee\n",
        "person1\tperson2\nann\tbob\nbob\tcy\ncy\tann\ncy\tdee\n",
        "ann bob 0,5\nbob cy 1,5\ncy ann 2\ncy dee 0,5\n",
        "\ufeffann,bob\nbob,cy\n\ufeffcy,ann\ncy,dee\n",
        "from,to,tie\nann,bob,T\nbob,cy,Y\ncy,ann,T\ncy,dee,T\nann,dee,F\nbob,dee,N\n",
        "source,target,key\nann,bob,0\nbob,cy,0\ncy,ann,0\ncy,dee,0\n",
        ",ann,bob,cy,dee\nann,no,yes,yes,no\nbob,Y,N,Y,N\ncy,T,T,F,T\ndee,0,0,1,0\n",
        "from,to,tags\nann,bob,x;y\nbob,cy,x;z\ncy,ann,y;z\ncy,dee,x;y\n",
        'from,to,note\nann,bob,"two\nlines"\nbob,cy,\ncy,ann,\ncy,dee,\n',
        'from\tto\tnote\nann\tbob\t"so" it seems\nbob\tcy\t-\ncy\tann\t-\ncy\tdee\t-\n',
        "who,whom,times\nann,bob,1\nbob,cy,2\ncy,ann,1\ncy,dee,1\n",
        ",ann,bob,cy,dee\nann,0,1,1,0\nbob,1,0,1,0\ncy,1,1,0,1\ndee,0,0,1,0\n",
        "Friends;;;;\n;dee;cy;bob;ann\nann;;1;1;\nbob;;1;;1\ncy;1;;1;1\ndee;;1;;\n",
        "ann bob cy dee\nann 0 1 1 0\nbob 1 0 1 0\ncy 1 1 0 1\ndee 0 0 1 0\n",
        "ann,0,1,1,0\nbob,1,0,1,0\ncy,1,1,0,1\ndee,0,0,1,0\n",
        "ann,bob,cy,dee\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
        "dl n=4 labels embedded data:\nann bob cy dee\n"
        "Bob 1 0 1 0\nann 0 1 1 0\ncy 1 1 0 1\ndee 0 0 1 0\n",
        'DL\nN=4\nFORMAT = EDGELIST1\nROW LABELS:\n"ann"\nbob\ncy\ndee\n'
        "COLUMN LABELS:\nann,bob,cy,dee\nDATA:\n1 2\n2 3\n!\n3 1\n3 4\n",
        json.dumps(
            {
                "nodes": [{"name": name} for name in ("ann", "bob", "cy", "dee")],
                "links": [{"source": int(a) - 1, "target": int(b) - 1} for a, b in sorted(KITE)],
            }
        ),
        ",ann,bob,cy,dee\nann,NA,NA,NA,NA\nbob,1,NA,NA,NA\ncy,1,1,NA,NA\ndee,0,0,1,NA\n",
    ],
)
def test_named_nodes(read, text):
    network = read(text)
    assert (edges(network), network.nodes, network.missing) == (NAMED, 4, None)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("007 7\n7 7e0\nNA 007\n", ["007", "7", "7e0", "NA"]),
        ('from,to\n"Lee, Zoë",Zoe\u0308\nZoë,"a ""b"""\n', ["Lee, Zoë", "Zoë", 'a "b"']),
        ("sp|a sp|b\nsp|b sp|c\nsp|c sp|a\n", ["sp|a", "sp|b", "sp|c"]),
        ("x;1,y;2\ny;2,z;3\nz;3,x;1\n", ["x;1", "y;2", "z;3"]),
        ("Jo Al,Al Bo\nAl Bo,Bo Jo\nBo Jo,Jo Al\n", ["Jo Al", "Al Bo", "Bo Jo"]),
        ("1 0\n2 0\n3 0\n4 0\n", ["1", "0", "2", "3", "4"]),
        ("1 2 1\n2 3 1\n3 4 2\n4 1 3\n", ["1", "2", "3", "4"]),
        ("n1,n2\nn2,n3\nn3,n4\n", ["n1", "n2", "n3", "n4"]),
        ("Jo Al\t1\nAl Bo\t1\nBo Jo\t2\nJo Al\t2\n", ["Jo Al", "1", "Al Bo", "Bo Jo", "2"]),
        ("Jo Al,1\nAl Bo,1\nBo Jo,2\nJo Al,2\n", ["Jo Al", "1", "Al Bo", "Bo Jo", "2"]),
        ("u1 m1 1 2\nu1 m2 2 3\nu2 m1 3 1\n", ["u1", "m1", "m2", "u2"]),
        ("id,parent\n2,1\n3,1\n4,2\n", ["2", "1", "3", "4"]),
        ("#a,#b\n#b,#c\n", ["#a", "#b", "#c"]),
        ("% bip unweighted\n1 1\n1 2\n", ["left 1", "right 1", "right 2"]),
        (
            "graph [ node [ id 1234567890123456789 ] node [ id 1234567890123456788 ]\n"
            'node [ id "R&D" ] edge [ source 1234567890123456789 target "R&D" ] ]',
            ["1234567890123456789", "1234567890123456788", "R&D"],
        ),
        (
            '{"nodes": [{"id": 1234567890123456789}, 1.50], "edges": []}',
            ["1234567890123456789", "1.50"],
        ),
        ("4 2\n1 2 1\n2 3 1\n", ["1", "2", "3", "4"]),
        (
            'graph [ node [ id 1 label 007 ] node [ id 2 label "Zo&#235; &amp;lt; label 1" ]\n'
            'node [ id 3 label "x" ] node [ id 4 label "x" ] edge [ source 1 target 2 ] ]',
            ["007", "Zoë &lt; label 1", "x (3)", "x (4)"],
        ),
    ],
)
def test_names_stay_text(read, text, names):
    assert read(text).names == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no edges"),
        ("source,target\n", "header and no edges"),
        ("person,friend\nann,bob\nbob,cy\n", "line 1.*--header"),
        ("5 4\n1 2\n2 3\n3 5\n5 1\n", "line 1.*--header"),
        ("6 5\n0 1\n1 2\n2 3\n3 4\n4 5\n", "line 1.*6 nodes and 5 edges"),
        ("8 4\n1 2\n2 3\n3 1\n3 4\n", "line 1.*8 nodes and 4 edges"),
        ("Wave 2\n1 2\n2 3\n3 1\n", "line 1 names 'Wave'"),
        ("0,1\nann,bob\nbob,cy\ncy,ann\n", "line 1 names '0'"),
        ("from,to\n1,2\n2,3\n3,1\nTotal,3\n", "line 5 names 'Total'"),
        ("from,to\na,b\nb,c\nc,a\nTotal,3\n", "line 5 names '3'"),
        ("from,to,friend\na,b,1\nb,c,0\n", "line 3 has 0 in column 3"),
        ("id,to,from,met\n1,a,b,True\n2,b,c,False\n", "False in column 4.*3,2,4"),
        ("(0, 0) (0, 1)\n(0, 1) (1, 1)\n(0, 0) (1, 0)\n", "tuples"),
        ("1 2\n2 3\n4\n", "line 3 has 1 cell"),
        ("1 2 3\n2 1\n3 1\n", "line 1 has 3 cells"),
        ("from,to\nLee, Zoë,ann\n", "line 2 has 3 cells"),
        ("Boston New York\nBoston San Diego\n", "names hold spaces"),
        ("from,to\nann,\n", "line 2 has no name in column 2"),
        ('from,to\n"ann,bob\ncy,dee\n', "line 2.*quotation mark"),
        ("1 2 1\n2 3 0\n1 3 1\n3 4 1\n", "line 2 has 0 in column 3"),
        ('from,to\n"ann,bob\ncy,dee"\n', "line 2.*quotation mark"),
        ("1 1e+05\n100000 2\n", r"both 100000 and 1e\+05"),
        ("New York 1\nOslo 1\nOslo 2\n", "line 1 has 3 cells"),
        ("1,2.0\n2,3.0\n", "both 2 and 2.0"),
        ("ann,bob\n#x,cy\nbob,cy\n", "line 2 may be a comment"),
        ("year,seller,buyer\n2001,a,b\n2002,b,c\n2002,c,a\n", "give --columns 2,3"),
        ("day,u,v\n2001,1,2\n2002,2,3\n2002,3,1\n", "give --columns 2,3"),
        ("2001,aid,a,b\n2001,aid,b,c\n2002,arms,c,a\n", "give --columns 3,4"),
        ("Id,Label\n1,ann\n2,bob\n3,cy\n", "nodes and their attributes"),
        ("Id,Label,Age\n1,ann,31\n2,bob,45\n3,cy,31\n", "nodes and their attributes"),
        ("node,group\n1,1\n2,1\n3,2\n4,2\n", "nodes and their attributes"),
        ("1,ann\n2,bob\n3,cy\n4,dee\n", "nodes and their attributes"),
        ("1 2 4\n2 1 3\n3 2 4\n4 3 1\n5 1 2\n", "all its neighbours"),
        ("1 0 1\n0 1 1\n1 1 0\n0 0 1\n1 0 0\n", "5 by 3 matrix.*--two-mode yes"),
        ("1 2 2 3 3 1 3 4", "line 1 has 8 cells"),
        ("1 2 3 3 4\n2 3 1 4 5\n", "line 1 has 5 cells"),
        ("a,b," * 2000 + "\n", "line 1 has 4,000 cells"),
        ("from to\n" + "1 2 2 3 " * 9, "line 2 has 36 cells"),
        ("20 7 a\n20 8 b\n40 7 b\n", "more than two columns"),
        ("*Vertices 3\n*Arcs\n1 2\n*Events\n2 3\n", r"line 4.*\*events"),
        ("*Vertices 3\n*Arcs\n1 2\n\n2 4\n", "line 5.*from 1 to 3"),
        ("*Vertices 2\n*Matrix\n0 1\n1\n", "2 by 2"),
        ("dl n=3 data:\n0 1 1\n1 0 1\n", "data end before"),
        ("dl n=2 format=el1 data:\n1 3\n", "'3', which is none"),
        ("<gexf><graph><node id='a'/><node id='a'/></graph></gexf>", "two nodes have the id"),
        ("<html></html>", "not GraphML"),
        ('{"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 0, "target": 1}]}', "names '0'"),
        ("gene1,gene2\ngene7,gene8\ngene8,gene9\n", "line 1.*--header"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\nTotal,1,2,1\n", "with totals"),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,0\nx,0,0,0,0\n", "'d' labels only"),
        (",a,b,c\na,0,1,0\nb,1,0,few\nc,0,1,0\n", "line 3.*'few'"),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n2 3 1\n1 2\n", "2 by 3"),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "(?i)truncated"),
        ("%%MatrixMarket matrix coordinate pattern general\n99999999 99999999 0\n", "limit"),
        ("*Vertices 99999999999\n", "limit"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "(?i)unknown target"),
        ("graph [ node [ id 1 ] ]\ngraph [ node [ id 1 ] ]", "2 graphs"),
        ("<graphml><graph><node id='a'></graph>", "(?i)mismatch|tag"),
        ('{"vertices": []}', "JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-12], "ended before"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(cv.InputError, match=cause):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert read("person,friend\nann,bob\n", header=True).names == ["ann", "bob"]
    assert read("person,friend\nann,bob\n", header=False).edges == 2
    dyads = "1 2 1\n2 3 0\n1 3 1\n3 4 1\n"
    assert [read(dyads, columns=c).edges for c in ([1, 2], [1, 2, 3])] == [4, 3]
    assert read("1 2\n2 3\n3 1\n3 hub\n", columns=[1, 2]).edges == 4
    assert read("hub 1\n1 2\n2 3\n3 1\n", header=False).edges == 4
    trade = "year,seller,buyer\n2001,a,b\n2002,b,c\n"
    assert read(trade, columns=["Seller", "buyer"]).names == ["a", "b", "c"]
    with pytest.raises(cv.InputError, match="no column 'x'"):
        read(trade, columns=["x", "buyer"])


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    with pytest.raises(cv.InputError, match="limit"):
        read(gzip.compress(b"1 2\n" * 1000))


def test_one_line_says_what_was_dropped(read):
    network = read("from,to,weight\na,b,2\nb,a,1\na,b,1\nc,c,1\nb,c,1\na,c,NA\n")
    assert network.describe() == (
        "3 nodes and 2 edges, with 1 missing dyad; "
        "dropped 1 loop, 1 repeated edge, 1 reverse edge, weights"
    )


def test_a_node_named_as_a_blank_is_pointed_out(read):
    assert "'NA' is taken as" in read("from,to\n1,2\n2,3\n3,1\n4,NA\n").notes[0]


def test_na_in_a_matrix_is_a_missing_dyad(read):
    network = read(",a,b,c\na,0,1,NA\nb,1,0,1\nc,NA,1,0\n")
    assert (network.dyads, network.edges, network.missing[0, 2]) == (2, 2, True)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), directed=st.booleans())
def test_what_other_libraries_write_is_read_back(tmp_path_factory, seed, directed):
    graph = nx.gnp_random_graph(12, 0.3, seed=seed, directed=directed)
    numbered = {tuple(sorted((str(a + 1), str(b + 1)))) for a, b in graph.edges}
    graph = nx.relabel_nodes(graph, lambda node: f"é & <{node:03}>, 灿")
    expected = {tuple(sorted(edge)) for edge in graph.edges}
    path = tmp_path_factory.mktemp("written") / "graph.mtx"
    writers = [nx.write_gml, nx.write_graphml, nx.write_pajek, nx.write_gexf]
    for export in (nx.node_link_data, nx.cytoscape_data):
        writers += [lambda g, to, export=export: to.write_text(json.dumps(export(g)))]
    writers += [lambda g, to: nx.to_pandas_adjacency(g).to_csv(to)]
    writers += [lambda g, to: nx.to_pandas_edgelist(g).to_csv(to, quoting=csv.QUOTE_ALL, sep=";")]
    for write in writers:
        write(graph, path)
        assert edges(cv.read_network(path)) == expected
    scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph))
    assert edges(cv.read_network(path)) == numbered
    assert edges(as_network(graph)) == edges(as_network(nx.to_pandas_adjacency(graph))) == expected


def suggested(message):
    """The first option that a refusal suggests, as an argument of `read_network`."""
    flag, value = re.search(r"give --(\S+) ([\w,]*\w)", message).groups()
    return {flag: value.split(",") if flag == "columns" else value}


@pytest.mark.parametrize(
    "case", list(pd.read_csv(INPUTS / "expected.tsv", sep="\t").itertuples()), ids=lambda c: c.file
)
def test_files_as_people_save_them(case):
    try:
        network = cv.read_network(INPUTS / case.file)
    except cv.InputError as error:
        if case.must == "read":
            raise
        assert re.search(r"\n *\[1\] +\[2\] +\[3\]", str(error))
        network = cv.read_network(INPUTS / case.file, **suggested(str(error)))
    assert (network.nodes, network.edges) == (case.nodes, case.edges)


def test_names_and_column_names_survive():
    names = cv.read_network(INPUTS / "names.graphml").names
    assert names == ["ash&elm", "1234567890123456789", "birch"]
    assert "frêne" in cv.read_network(INPUTS / "windows-1252.csv").names
    columns = ["Symbol Interactor A", "symbol interactor b"]
    assert "ash" in cv.read_network(INPUTS / "hash-header.tab3.txt", columns=columns).names


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 9999),
    separator=st.sampled_from(" \t,;"),
    first=st.sampled_from([1, 1001]),
    layout=st.sampled_from(["tij", "tijcc", "ijt", "ijw", "iwj", "wij", "ijz", "zij", "tijz"]),
)
def test_a_table_is_read_rightly_or_its_hint_is(tmp_path_factory, seed, separator, first, layout):
    rng = np.random.default_rng(seed)
    i, j = rng.integers(30, size=(2, 200)) + first
    present = rng.random(200) < 0.6 if "z" in layout else np.ones(200, bool)
    table = {"i": i, "j": j, "t": 20 * np.arange(200), "w": rng.random(200), "z": present * 1}
    table["c"] = np.char.add("class", (i % 3).astype(str))
    path = tmp_path_factory.mktemp("table") / "edges"
    pd.DataFrame([table[key].astype(str) for key in layout]).T.to_csv(
        path, sep=separator, header=False, index=False
    )
    try:
        network = cv.read_network(path)
    except cv.InputError as error:
        network = cv.read_network(path, **suggested(str(error)))
    pairs = zip(i[present].astype(str), j[present].astype(str), strict=True)
    assert edges(network) == {tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1]}


def test_compressed_files_archives_and_encodings(read):
    text = "from,to\nZoë,Šimon\nŠimon,€\n"
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("readme.html", "<html>")
        archive.writestr("a.csv", text)
    with tarfile.open(fileobj=tarred, mode="w:bz2") as archive:
        for name in ("a/README.a", "a/meta.a", "a/out.a"):
            member = tarfile.TarInfo(name)
            member.size = len(text.encode()) if "out" in name else 0
            archive.addfile(member, io.BytesIO(text.encode()))
    contents = [text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")]
    contents += [module.compress(text.encode()) for module in (bz2, lzma)]
    for content in [*contents, zipped.getvalue(), tarred.getvalue()]:
        assert read(content).names == ["Zoë", "Šimon", "€"]


def test_a_workbook_of_several_sheets(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Id", "Age"])
    sheet = book.create_sheet("Wave 1")
    for row in (["Friends"], [], ["from", "to", "note"], [1.0, "007"], ["007", "a b", "x\ny"]):
        sheet.append([None, *row])
    book.save(saved)
    with pytest.raises(cv.InputError, match=r"--sheet.*'Wave 1'"):
        read(saved.getvalue())
    assert read(saved.getvalue(), sheet="wave 1").names == ["1", "007", "a b"]


def test_lists_of_neighbours(read):
    assert edges(read("1: 2 3\n2: 3\n3: 4\n4:\n", format="adjlist")) == KITE
    assert edges(read("id,a,b\n1,2,3\n2,3,NA\n3,4,NA\n", format="adjlist")) == KITE
    network = read("a b\tpp\tc\td\nd\tpd\tc\ne f\n", format="sif")
    assert (network.names, network.edges) == (["a b", "d", "e f", "c"], 3)


def test_what_igraph_warns_of_is_passed_on(read):
    notes = read("graph [ node [ id 1 graphics [ x 1 ] ] ]").notes
    assert re.search("igraph warned.*graphics", notes[0])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",x,y\na,1,1\nb,1,0\nc,1,1\nd,0,1\n", {}),
        ("a x\na y\nb x\nc x\nc y\nd y\n", {}),
        ("1 1\n1 2\n2 1\n3 1\n3 2\n4 2\n", {"two_mode": True}),
        ("userId,movieId\n1,1\n1,2\n2,1\n3,1\n3,2\n4,2\n", {"header": True}),
        ("1 1\n1 0\n1 1\n0 1\n", {"two_mode": True, "format": "matrix"}),
        ("% bip unweighted\n% 6 4 2\n1 1\n1 2\n2 1\n3 1\n3 2\n4 2\n", {}),
        ("*Vertices 6 4\n*Matrix\n1 1\n1 0\n1 1\n0 1\n", {}),
        ("*Vertices 6 4\n*Edgeslist\n5 1 2 3\n6 1 3 4\n", {}),
        ("dl nr=4, nc=2 data:\n1 1\n1 0\n1 1\n0 1\n", {}),
        ("dl nr=4 nc=2 format=nl2 labels embedded data:\na x y\nb x\nc x y\nd y\n", {}),
        ("%%MatrixMarket matrix array real general\n4 2\n1\n1\n1\n0\n1\n0\n1\n1\n", {}),
    ],
)
def test_only_pairs_across_two_modes_are_dyads(read, text, options):
    network = read(text, **options)
    assert network.dyads == 8
    assert sorted(network.degrees[~network.sides]) == [1, 1, 2, 2]
    assert list(network.degrees[network.sides]) == [3, 3]
    same, across = np.flatnonzero(network.sides), np.flatnonzero(~network.sides)
    assert network.hiding(np.array([same, [same[0], across[0]]])).dyads == 7
    if not options:
        assert read(text, two_mode=False).dyads == 15


def test_sides_that_networkx_marks_are_kept(tmp_path):
    women = nx.davis_southern_women_graph()
    women.graph.clear()
    assert as_network(women).dyads == 18 * 14
    for write in (nx.write_gml, nx.write_graphml, nx.write_gexf):
        write(women, tmp_path / "women")
        assert cv.read_network(tmp_path / "women").dyads == 18 * 14


def test_text_may_be_split_at_any_line(read, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_LETTERS", 3)
    text = '# a note\n\n\n\n\nann,bob\n"bob",cy\n,\n# more\ncy,ann\ncy,dee\n'
    assert edges(read(text)) == NAMED
    with pytest.raises(cv.InputError, match="line 12 has 3 cells"):
        read(text + "a,b,c\n")


@pytest.mark.parametrize("first", ["Ann,Bob", "anne,bobb", "ann bob", "ann,", "N1,N2", "nn1,nn2"])
def test_a_mistyped_first_pair_is_no_header(tmp_path, first):
    path, names = tmp_path / "pairs.csv", ["ann", "bob", "n1", "n2"]
    path.write_text(f"{first}\nann,n1\nbob,n2\n")
    with pytest.raises(cv.InputError, match="line 1"):
        read_pairs(path, names)
    for header in ("", "Pairs,\nsource,target\n", "person1,person2\n"):
        path.write_text(f"{header}ann,n1\n")
        assert read_pairs(path, names) == [("ann", "n1")]


def test_python_objects_are_checked():
    with pytest.raises(cv.InputError, match="both named '7'"):
        as_network(nx.Graph([(7, "7")]))
    with pytest.raises(cv.InputError, match="from_pandas_edgelist"):
        as_network(pd.DataFrame({"source": [0, 1], "target": [1, 2]}))
    with pytest.raises(cv.InputError, match="square"):
        as_network(np.ones((2, 3)))
