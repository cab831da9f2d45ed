"""What a class knows about one of its methods does not hold for a subclass's own."""


def forget_inherited(cls: type, base: type, method: str, *derived: str) -> None:
    """Reset to ``base``'s default each name that was defined before ``method`` last changed."""

    def age(name: str) -> int:
        return next(index for index, owner in enumerate(cls.__mro__) if name in vars(owner))

    for name in derived:
        if age(method) < age(name) < cls.__mro__.index(base):
            setattr(cls, name, vars(base)[name])
