"""Operations that a hook must leave to the platform."""
