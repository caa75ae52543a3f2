"""Operations on CSR adjacency arrays that several packages share."""
