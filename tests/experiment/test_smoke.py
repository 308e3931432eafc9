def test_smoke(musexp):
    done = musexp("-m", "memory=none,muse", "agent=cot,react,self_consistency")
    print(done.output)
    assert len(done.runs) == 6
    assert 0
